package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// readRoot reads what holds for the whole API.
func (c *compiler) readRoot(operations []*operation) error {
	var info openapi3.Info
	if n, err := c.files.follow(get(c.files.root, "info")); err != nil || decode(n, infoShape, &info) != nil {
		c.notes.add("info cannot be read, so agents get no title or description", "")
	}
	c.info.Title, c.info.Description, c.info.Version = info.Title, info.Description, info.Version

	c.servers = c.rootServers(operations)
	c.info.ServerURL = c.servers[0]
	c.info.BasePath = pathOf(c.info.ServerURL)
	c.readHiddenTags()
	return cmp.Or(c.checkFlags(c.files.root), c.readWorkspace(), c.readAliases(), c.readSecurity())
}

// rootServers gives the API's base URLs, and at least one. Where only its operations name any, the
// API is at the one that most of them name.
func (c *compiler) rootServers(operations []*operation) []string {
	root := c.files.root
	if c.dialect == swagger2 {
		base := strings.TrimRight("/"+strings.TrimLeft(text(get(root, "basePath")), "/"), "/")
		if host := text(get(root, "host")); host != "" {
			if schemes := texts(get(root, "schemes")); slices.Contains(schemes, "http") && !slices.Contains(schemes, "https") {
				return []string{"http://" + host + base}
			}
			return []string{"https://" + host + base}
		}
		return []string{base}
	}
	if servers := serverURLs(get(root, "servers")); servers != nil {
		return servers
	}
	counts, usual := map[string]int{}, ""
	for _, op := range operations {
		first := append(op.servers(), "")[0]
		if counts[first]++; counts[first] > counts[usual] {
			usual = first
		}
	}
	return []string{usual}
}

func (op *operation) servers() []string {
	if own := serverURLs(get(op.node, "servers")); own != nil {
		return own
	}
	return serverURLs(get(op.item, "servers"))
}

func serverURLs(n *yaml.Node) (urls []string) {
	var servers openapi3.Servers
	if decode(n, serversShape, &servers) != nil {
		return nil
	}
	for _, server := range servers {
		filled := placeholder.ReplaceAllStringFunc(strings.TrimSpace(server.URL), func(written string) string {
			if variable := server.Variables[written[1:len(written)-1]]; variable != nil {
				return cmp.Or(variable.Default, append(variable.Enum, "")[0])
			}
			return written
		})
		// API Gateway writes "/{basePath}", and gives the variable the value "/prod".
		host := origin.FindString(filled)
		urls = append(urls, strings.TrimRight(host+strings.ReplaceAll(filled[len(host):], "//", "/"), "/"))
	}
	return urls
}

// origin is a URL's scheme and host, also where it lacks the scheme or a value for a variable.
var origin = regexp.MustCompile(`^(?:[^/]*//[^/]*|[^/]*[.:{][^/]*)`)

func pathOf(server string) string {
	path, _, _ := strings.Cut(origin.ReplaceAllString(server, ""), "?")
	return strings.TrimRight("/"+strings.TrimLeft(path, "/"), "/")
}

// checkServers refuses an operation that the API's host serves under another base path: below the
// one base URL that calls go to, its path is not that operation. Another host is no obstacle, since the
// setting replaces the contract's hosts, and behind it one gateway often serves them all.
func (c *compiler) checkServers(op *operation) error {
	own := op.servers()
	isTheAPI := func(server string) bool { return slices.Contains(c.servers, server) || server == c.info.BasePath }
	if own == nil || slices.ContainsFunc(own, isTheAPI) {
		return nil
	}
	for _, server := range own {
		if below, ok := strings.CutPrefix(pathOf(server)+op.Path, c.info.BasePath+"/"); ok && "/"+below != op.Path {
			op.alsoAt = append(op.alsoAt, "/"+below)
		}
	}
	onTheAPIsHost := func(server string) bool {
		host := origin.FindString(server)
		return host == "" || slices.ContainsFunc(c.servers, func(api string) bool { return origin.FindString(api) == host })
	}
	if !slices.ContainsFunc(own, onTheAPIsHost) {
		op.notes = append(op.notes, "the contract names another host for these, but calls go to the API's URL; hide those that it does not serve")
		return nil
	}
	return fmt.Errorf("it has its own server, %s, and calls go only to the API's", cmp.Or(own[0], "/"))
}

// assemble gives the visible operations, and only the groups, scopes and schemas that they use.
func (c *compiler) assemble(operations []*operation) (doc *contract.Document, omitted []Omission) {
	doc = &contract.Document{Info: c.info}
	var visible []*operation
	for _, op := range operations {
		if op.visible() {
			visible = append(visible, op)
			continue
		}
		for _, path := range append(op.alsoAt, op.MarkedPath()) {
			doc.Hidden = append(doc.Hidden, contract.Route{Method: op.Method, Path: path})
		}
		if op.node != nil || op.omission.Intended {
			omitted = append(omitted, *op.omission)
		}
	}
	doc.Info.Groups = c.groups(visible)
	for id, op := range visible {
		op.ID = contract.OperationID(id)
		compiled := op.Operation // a copy, so that the contract's tree can be freed
		doc.Operations = append(doc.Operations, &compiled)
		doc.Info.Scopes = append(doc.Info.Scopes, slices.Concat(op.Rule.Scopes...)...)
		for _, note := range op.notes {
			c.notes.add(note, op.String())
		}
	}
	slices.Sort(doc.Info.Scopes)
	doc.Info.Scopes = slices.Compact(doc.Info.Scopes)
	doc.Schemas = c.schemas.retainUsed(doc.Operations, &c.notes)
	return doc, omitted
}

// groups numbers the operations' groups: the declared tags in their order, then the others.
func (c *compiler) groups(visible []*operation) (groups []contract.Group) {
	var tags openapi3.Tags
	if n, err := c.files.follow(get(c.files.root, "tags")); err != nil || decode(n, tagsShape, &tags) != nil {
		tags = nil
	}
	const unnumbered = -1
	numbers := map[string]int{}
	for _, op := range visible {
		numbers[op.group] = unnumbered
		tags = append(tags, &openapi3.Tag{Name: op.group})
	}
	for _, tag := range tags {
		if numbers[tag.Name] == unnumbered {
			numbers[tag.Name], groups = len(groups), append(groups, contract.Group{Name: tag.Name, Description: tag.Description})
		}
	}
	for _, op := range visible {
		op.Group = numbers[op.group]
	}
	return groups
}

var uninformative = regexp.MustCompile(`(?i)^(|api|rest|v?[0-9][0-9.-]*(?:(?:alpha|beta)[0-9]*)?|.*\{.*)$`)

// groupOf names the group of an operation that has no tag.
func groupOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	for segment := range strings.SplitSeq(path, "/") {
		if !uninformative.MatchString(segment) {
			name, _, _ := strings.Cut(segment, ".")
			return cmp.Or(name, segment)
		}
	}
	return "general"
}
