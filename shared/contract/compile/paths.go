package compile

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// anyMethod is the method of a route that exists with methods that are not known.
const anyMethod = "ANY"

// anyMethodKey is how API Gateway exports an ANY route.
const anyMethodKey = "x-amazon-apigateway-any-method"

var usualMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// serveAny replaces each ANY route that is itself marked x-internal: false with the usual methods, less
// those that its path declares. Such a route may reach much that the contract does not show, so it is never open unasked.
func serveAny(operations []*operation) (all []*operation) {
	for _, op := range operations {
		if internal, marked := boolean(get(op.node, internalKey)); op.Method != anyMethod || !marked || internal || op.node != get(op.item, anyMethodKey) {
			all = append(all, op)
			continue
		}
		for _, method := range usualMethods {
			declared := func(other *operation) bool { return other.Method == method && other.Path == op.Path }
			one := *op
			if !slices.ContainsFunc(operations, declared) {
				one.Method, one.fromAny = method, true
				if op.Path == "/$default" { // an HTTP API's route for all that no other takes
					one.Path = "/{proxy+}"
				}
				all = append(all, &one)
			}
		}
	}
	return all
}

// operation is a contract.Operation while it is being compiled.
type operation struct {
	contract.Operation
	node, item *yaml.Node // the operation and its path item

	group          string
	requirements   []requirement
	public         bool              // its own security is []
	scoped         bool              // x-codemode-scopes has settled its scopes
	encodedSlashes bool              // x-codemode-encoded-slashes, for the parameters that do not say
	patches        contract.Ref      // the schema of an object that the contract gave its JSON Patch
	fromAny        bool              // it is one method of an ANY route
	templates      map[string]string // the Segments that its path key gives, by parameter
	approval       bool              // x-codemode-approval, whether or not it is a write
	isPromoted     bool              // the contract calls it a read, and a rule makes it a write
	notes          []string

	omission *Omission
	alsoAt   []string // further paths at which it must be hidden
}

// hide keeps an operation from agents because the contract says so.
func (op *operation) hide(reason string) {
	if op.omission == nil || !op.omission.Intended {
		op.omission = &Omission{Route: op.Route, Intended: true, Reason: reason}
	}
}

// leaveOut keeps an operation from agents because it cannot be served. Its route stays, as a hidden one.
func (op *operation) leaveOut(reason error) {
	if op.omission == nil {
		op.omission = &Omission{Route: op.Route, Reason: reason.Error()}
	}
}

func (op *operation) visible() bool { return op.omission == nil }

func isMethod(key string) bool {
	return slices.ContainsFunc([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query", "connect"},
		func(method string) bool { return strings.EqualFold(key, method) })
}

// listOperations gives the contract's routes in its own order.
func (c *compiler) listOperations() (operations []*operation, err error) {
	if _, err := c.inlinePaths(); err != nil {
		return nil, err
	}
	root := c.files.root
	holdsPaths := func(key string) bool { return key == "paths" }
	if err := cmp.Or(c.checkKeys(root, atRoot), c.checkMembers(root, holdsPaths), c.checkPaths()); err != nil {
		return nil, err
	}
	for key, item := range c.pathItems() {
		holdsOperations := func(key string) bool { return isMethod(key) || key == "additionalOperations" }
		if err := cmp.Or(c.checkKeys(item, atPath), c.checkFlags(item), c.checkMembers(item, holdsOperations)); err != nil {
			return nil, err
		}
		operations = append(operations, operationsOf(key, item)...)
	}
	for _, op := range operations {
		if err := c.checkEnclosing(op); err != nil {
			return nil, err
		}
	}
	return operations, nil
}

func (c *compiler) checkPaths() error {
	paths := get(c.files.root, "paths")
	if !isNull(paths) && !isMap(paths) {
		return c.files.errorAt(paths, "paths must map each path to its operations")
	}
	if n := get(paths, internalKey); n != nil {
		return c.files.errorAt(n, "%s does not apply here: it belongs on the root, a path or an operation", internalKey)
	}
	return c.checkKeys(paths, elsewhere)
}

// pathItems includes Azure's x-ms-paths, which holds the keys that have a query.
func (c *compiler) pathItems() iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for _, section := range []string{"paths", "x-ms-paths"} {
			for key, item := range members(get(c.files.root, section)) {
				if !strings.HasPrefix(key, "x-") && !yield(key, item) {
					return
				}
			}
		}
	}
}

// inlined is a reference that has been replaced with a copy of its target.
type inlined struct {
	node      *yaml.Node // now the copy
	reference yaml.Node
	copied    *yaml.Node // the copy as it was made
}

// inlinePaths replaces references to paths and operations with copies, so that an overlay's
// $.paths.*.delete reaches those in other files too. One that names nothing is left as it is.
func (c *compiler) inlinePaths() (all []inlined, refused error) {
	inline := func(n *yaml.Node) {
		if target, err := c.files.follow(n); isRefusal(err) && refused == nil {
			refused = c.files.errorAt(get(n, "$ref"), "%v", err)
		} else if err == nil && target != n {
			c.enclosing[n] = c.files.findEnclosing(n)
			all = append(all, inlined{n, *n, clone(target)})
			*n = *clone(target)
		}
	}
	inline(get(c.files.root, "paths"))
	for key, item := range c.pathItems() {
		inline(item)
		for _, op := range operationsOf(key, item) {
			inline(op.node)
		}
	}
	c.files.forget()
	return all, refused
}

func operationsOf(key string, item *yaml.Node) (operations []*operation) {
	path := routePath(key)
	add := func(method string, node *yaml.Node) {
		route := contract.Route{Method: strings.ToUpper(method), Path: path}
		operations = append(operations, &operation{Route: route, node: node, item: item, templates: templatesOf(key)})
	}
	for name, member := range members(item) {
		switch {
		case isMethod(name):
			add(name, member)
		case name == "additionalOperations":
			for method, node := range members(member) {
				add(method, node)
			}
		case !strings.HasPrefix(name, "x-") && get(member, "responses") != nil, name == anyMethodKey, name == "$ref":
			add(anyMethod, member)
		}
	}
	if operations == nil {
		add(anyMethod, nil)
	}
	return operations
}

var (
	queryExpansion = regexp.MustCompile(`\{[?&][^{}]*\}`)
	placeholder    = regexp.MustCompile(`\{[^{}]*\}`)
	colonSegment   = regexp.MustCompile(`/:([A-Za-z_]\w*)`)
	method         = regexp.MustCompile(`^[A-Z][A-Z_-]*$`)
)

// routePath gives a path key in the one spelling that the index uses.
func routePath(key string) string {
	path, _, _ := strings.Cut(strings.TrimSpace(key), "#")
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	if strings.Contains(path, "/:") {
		path = colonSegment.ReplaceAllString(path, "/{$1}")
	}
	path = placeholder.ReplaceAllStringFunc(queryExpansion.ReplaceAllString(path, ""), func(written string) string {
		name, multiSegment := parameterName(written[1 : len(written)-1])
		if multiSegment {
			name += "+"
		}
		return "{" + name + "}"
	})
	return strings.TrimSuffix(path, "?")
}

// parameterName reads what is between a template's braces. Generators write a parameter of several
// segments as {name+}, {+name}, {*name}, {name*}, {name=**} or {name:.*}.
func parameterName(written string) (name string, multiSegment bool) {
	if at := strings.IndexAny(written, ":="); at > 0 {
		return written[:at], slices.Contains([]string{"**", ".*", ".+", "path"}, written[at+1:])
	}
	name = strings.Trim(written, "+*")
	return name, name != written
}

// checkRoute refuses what could not be matched, or must never be sent.
func (c *compiler) checkRoute(op *operation) error {
	path, _, _ := strings.Cut(op.Path, "?")
	switch {
	case op.node == nil:
		return errors.New("the path has no operations")
	case get(op.node, "$ref") != nil:
		_, err := c.files.follow(op.node)
		return err
	case op.Method == anyMethod && get(op.item, "$ref") == op.node:
		_, err := c.files.follow(op.item)
		return cmp.Or(err, errors.New("its $ref is no reference"))
	case op.node == get(op.item, anyMethodKey) && op.Method == anyMethod:
		return fmt.Errorf("it takes any method: put %s: false on its %s to serve it as %s", internalKey, anyMethodKey, strings.Join(usualMethods, ", "))
	case op.Method == anyMethod || !method.MatchString(op.Method):
		return errors.New("it does not name one HTTP method")
	case op.Method == http.MethodTrace || op.Method == http.MethodConnect:
		return fmt.Errorf("%s would hand the function's own credentials or connection to the caller", op.Method)
	case !isMap(op.node):
		return errors.New("it is not an operation object")
	case strings.ContainsAny(placeholder.ReplaceAllString(path, ""), "{}") || strings.Contains(path, "{}"):
		return errors.New("the braces in its path do not each hold one name")
	}
	return contract.CheckTemplate(op.Path)
}
