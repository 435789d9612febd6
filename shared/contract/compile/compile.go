// Package compile turns an OpenAPI contract into the index that the function bundles. It is never
// linked into the function.
//
// Real contracts are untidy, so the compiler forgives what only describes: an operation that it cannot
// understand is left out and named. It forgives nothing that decides who may call what.
package compile

import (
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search"
)

// Source names the files to compile.
type Source struct {
	Contract string
	Overlays []string          // applied in this order
	Progress func(step string) // may be nil; called as each step begins
	Declare  bool              // fill in Result.Declarations
	Rules    []RuleCoverage
}

// Result is a compiled contract, and what a person should know about it.
type Result struct {
	Index    []byte
	Document *contract.Document
	Files    []string // every file that was read
	Format   string   // such as "OpenAPI 3.1.0"
	Omitted  []Omission
	Notes    []Note
	// Declarations has one for each of Document.Operations, if Source.Declare asked for them.
	Declarations []Declaration
}

// Omission is an operation that agents do not get.
type Omission struct {
	Route contract.Route
	// Intended is set where the contract or the overlay hides it. The others could not be served.
	Intended bool
	Reason   string
}

// Note is something that needs care, and the places where it does.
type Note struct {
	Text      string
	Locations []string
}

// File compiles a contract on disk. An error means that the contract cannot be used.
func File(source Source) (*Result, error) {
	c := newCompiler(source.Progress)
	c.progress("reading " + source.Contract)
	if err := c.files.open(source.Contract); err != nil {
		return nil, err
	}
	result, err := c.compile(source)
	if err == nil && len(result.Document.Operations) == 0 {
		return nil, fmt.Errorf("%s: %w", source.Contract, explainEmpty(result.Omitted))
	}
	return result, err
}

func explainEmpty(omitted []Omission) error {
	if len(omitted) == 0 {
		return errors.New("the contract has no operations under paths")
	}
	return fmt.Errorf("none of its %d operations is left for agents (%s: %s)", len(omitted), omitted[0].Route, omitted[0].Reason)
}

// dialect is the version of the format, as far as it changes what a contract means.
type dialect uint8

const (
	swagger2 dialect = iota
	openAPI30
	openAPI31 // and 3.2
)

// compiler holds the state of one compilation.
type compiler struct {
	progress func(step string)
	files    *files
	dialect  dialect
	schemas  *schemas
	security security
	info     contract.Info
	servers  []string // the base URLs of the API
	notes    notes

	patchSchema contract.Ref // a JSON Patch's, once one is needed
	hiddenTags  map[string]bool
	parameters  map[*yaml.Node]parameter // those that have been read, since operations share them
	// enclosing has, for each $ref to paths or an operation, the nodes of other files that contain its target.
	enclosing map[*yaml.Node][]*yaml.Node
}

func newCompiler(progress func(string)) *compiler {
	if progress == nil {
		progress = func(string) {}
	}
	return &compiler{progress: progress, files: newFiles(), parameters: map[*yaml.Node]parameter{}, enclosing: map[*yaml.Node][]*yaml.Node{}}
}

func (c *compiler) compile(source Source) (*Result, error) {
	format, err := c.readVersion()
	if err != nil {
		return nil, err
	}
	c.schemas = newSchemas(c.files, c.dialect)
	operations, err := c.findOperations(source.Overlays)
	if err != nil {
		return nil, err
	}
	operations = serveAny(operations)
	c.progress(fmt.Sprintf("compiling %d operations", len(operations)))
	if err := c.readAll(operations, source.Rules); err != nil {
		return nil, err
	}
	result := &Result{Format: format, Files: c.files.read}
	result.Document, result.Omitted = c.assemble(operations)
	result.Notes = c.notes.list
	if source.Declare {
		result.Declarations = c.declarations(operations)
	}

	c.progress("indexing for search")
	result.Document.Search = search.Build(result.Document)
	result.Index = contract.Encode(result.Document)
	return result, nil
}

var (
	version2 = regexp.MustCompile(`^2(\.0)*$`)
	version3 = regexp.MustCompile(`^3(?:\.([012])(?:[.-].*)?)?$`)
)

func (c *compiler) readVersion() (format string, err error) {
	root := c.files.root
	swagger, openapi := get(root, "swagger"), get(root, "openapi")
	if match := version3.FindStringSubmatch(text(openapi)); match != nil {
		c.dialect = openAPI31
		if match[1] == "" || match[1] == "0" {
			c.dialect = openAPI30
		}
		return "OpenAPI " + text(openapi), nil
	}
	switch {
	case version2.MatchString(text(swagger)) && openapi == nil:
		c.dialect = swagger2
		return "Swagger 2.0", nil
	case openapi != nil:
		return "", c.files.errorAt(openapi, "openapi is %q: the versions that can be read are 3.0, 3.1, 3.2 and Swagger 2.0", text(openapi))
	case swagger != nil:
		return "", c.files.errorAt(swagger, "swagger is %q: the version that can be read is 2.0", text(swagger))
	case get(root, "overlay") != nil:
		return "", c.files.errorAt(root, "this is an overlay, not a contract: give it with --overlay")
	default:
		return "", c.files.errorAt(root, `this is not an OpenAPI contract: it has no "openapi" or "swagger" field`)
	}
}

// readAll reads the operations, and settles which are visible and what each asks of a caller.
func (c *compiler) readAll(operations []*operation, rules []RuleCoverage) error {
	if err := c.readRoot(operations); err != nil {
		return err
	}
	for _, op := range operations {
		if err := c.readOperation(op); err != nil {
			return err
		}
	}
	if err := c.omitBroken(operations); err != nil {
		return err
	}
	c.hideFields(operations)
	for _, op := range operations {
		if err := c.readPaging(op); err != nil {
			return err
		}
	}
	c.security.applyDefaults(operations)
	if err := c.isolate(operations); err != nil {
		return err
	}
	applyRules(operations, rules)
	c.reconcileDuplicateRoutes(operations)
	return c.readTargets(operations)
}

// notes gathers the places of each kind of Note.
type notes struct {
	list  []Note
	index map[string]int
	seen  map[[2]string]bool
}

func (n *notes) add(text, location string) {
	if n.index == nil {
		n.index, n.seen = map[string]int{}, map[[2]string]bool{}
	}
	i, known := n.index[text]
	if !known {
		i, n.index[text], n.list = len(n.list), len(n.list), append(n.list, Note{Text: text})
	}
	if location != "" && !n.seen[[2]string{text, location}] {
		n.seen[[2]string{text, location}] = true
		n.list[i].Locations = append(n.list[i].Locations, location)
	}
}
