package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

const (
	exampleAPIs = "apis: {orders: {contract: orders.yaml}}"
	// maxNameLength keeps an API's variables, parameters and scopes short.
	maxNameLength        = 32
	maxDescriptionLength = 200
)

var (
	topLevelKeys = []string{"apis", "rules"}
	apiKeys      = []string{"contract", "overlays", "description"}
	// A name must be valid in a variable, a template parameter, a scope and a URL path.
	validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*$`)
	// reservedNames are the server's own routes and scope prefix, and the methods that an operation's name starts with.
	reservedNames = strings.Fields("mcp approvals codemode get head post put patch delete options trace query")
)

// IsValidName reports whether name has the form of an API's name.
func IsValidName(name string) bool { return len(name) <= maxNameLength && validName.MatchString(name) }

// configReader collects every mistake in one codemode.yaml.
type configReader struct {
	file     string
	source   []byte
	problems []error
}

func readConfig(file string) (*Project, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	root, err := compile.ParseDocument(file, data)
	if err != nil {
		return nil, err
	}
	r := &configReader{file: file, source: data}
	members := r.readMapping(root, "the file", topLevelKeys, exampleAPIs)
	p := &Project{File: file, APIs: r.readAPIs(members["apis"]), Rules: r.readRules(members["rules"])}
	return p, errors.Join(r.problems...)
}

func (r *configReader) reportf(node *yaml.Node, format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf("%s:%d: %s", r.file, node.Line, fmt.Sprintf(format, args...)))
}

// readMapping returns a mapping's values by key, and reports each key that is not among knownKeys.
func (r *configReader) readMapping(node *yaml.Node, subject string, knownKeys []string, example string) map[string]*yaml.Node {
	if node.Kind != yaml.MappingNode {
		r.reportf(node, "%s must be a mapping, such as %s", subject, example)
		return nil
	}
	members := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		suggestion, isTypo := spelling.FindNearest(key.Value, knownKeys)
		if plural := key.Value + "s"; slices.Contains(knownKeys, plural) {
			suggestion, isTypo = plural, true
		}
		switch {
		case slices.Contains(knownKeys, key.Value):
			members[key.Value] = pair[1]
		case isTypo:
			r.reportf(key, "%s has the unknown key %.60q; did you mean %s?", subject, key.Value, suggestion)
		default:
			r.reportf(key, "%s has the unknown key %.60q; remove it, or correct its indentation. The keys here are %s", subject, key.Value, strings.Join(knownKeys, ", "))
		}
	}
	return members
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

// readList returns the items of an optional list.
func (r *configReader) readList(node *yaml.Node, subject, example string) []*yaml.Node {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		r.reportf(node, "%s must be a list, such as %s", subject, example)
		return nil
	}
	return node.Content
}

// readString returns an optional scalar as it was written.
func (r *configReader) readString(node *yaml.Node, subject string) string {
	if isNull(node) {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		r.reportf(node, "%s must be a string; quote it if it has a colon or a bracket", subject)
	}
	return node.Value
}

// readPath returns the path of an existing file. A relative one starts at the directory of codemode.yaml.
func (r *configReader) readPath(node *yaml.Node, subject string) string {
	if node.Kind != yaml.ScalarNode || isNull(node) || node.Value == "" {
		r.reportf(node, "%s must be the path of one file, such as contracts/orders.yaml", subject)
		return ""
	}
	path := filepath.FromSlash(strings.ReplaceAll(node.Value, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(r.file), path)
	}
	switch info, err := os.Stat(path); {
	case strings.Contains(node.Value, "://"):
		r.reportf(node, "%s is a URL; save the file in the project, and give its path", subject)
	case err != nil:
		r.reportf(node, "%s is %q, which cannot be read (%v); give its path from the directory of %s", subject, node.Value, errors.Unwrap(err), filepath.Base(r.file))
	case info.IsDir():
		r.reportf(node, "%s is %q, which is a directory; name a file in it", subject, node.Value)
	}
	return path
}

func (r *configReader) readAPIs(node *yaml.Node) (apis []API) {
	if node == nil {
		return nil
	}
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		r.reportf(node, "apis must map each API's name to its contract, such as %s", exampleAPIs)
		return nil
	}
	keysByFoldedName := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, folded := pair[0], spelling.Fold(pair[0].Value)
		switch earlier := keysByFoldedName[folded]; {
		case !IsValidName(key.Value):
			r.reportf(key, "%.60q is not a valid name for an API; use up to %d ASCII letters and digits, a letter first, with - or _ between words", key.Value, maxNameLength)
		case slices.Contains(reservedNames, strings.ToLower(key.Value)):
			r.reportf(key, "the name %s is reserved; choose another, such as %[1]s-api", key.Value)
		case earlier != nil:
			r.reportf(key, "the names %s and %s (line %d) differ only in letter case, - or _, so they would share their settings; rename one", key.Value, earlier.Value, earlier.Line)
		}
		keysByFoldedName[folded] = key
		apis = append(apis, r.readAPI(key, pair[1]))
	}
	return apis
}

func (r *configReader) readAPI(key, node *yaml.Node) API {
	api, subject := API{Name: key.Value}, fmt.Sprintf("apis.%.60s", key.Value)
	problemCount := len(r.problems)
	members := r.readMapping(node, subject, apiKeys, "{contract: orders.yaml}")
	if contract := members["contract"]; contract != nil {
		api.Source.Contract = r.readPath(contract, subject+".contract")
	} else if len(r.problems) == problemCount {
		r.reportf(key, "%s has no contract; add contract: and the path of its OpenAPI file", subject)
	}
	for _, overlay := range r.readList(members["overlays"], subject+".overlays", "[orders.overlay.yaml]") {
		api.Source.Overlays = append(api.Source.Overlays, r.readPath(overlay, "an item of "+subject+".overlays"))
	}
	api.Description = strings.Join(strings.Fields(r.readString(members["description"], subject+".description")), " ")
	if length := utf8.RuneCountInString(api.Description); length > maxDescriptionLength {
		r.reportf(members["description"], "%s.description has %d characters; shorten it to %d, since agents read it in every overview", subject, length, maxDescriptionLength)
	}
	return api
}
