package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// parameter is one that the contract declares.
type parameter struct {
	contract.Parameter
	inBody     string // Swagger's "body" or "formdata", for which In means nothing
	isFile     bool
	hidden     bool
	ownSlashes bool // it says itself whether it takes %2F
}

func (p parameter) identity() string {
	if p.In == contract.InHeader {
		return "header " + strings.ToLower(p.Name)
	}
	if p.inBody == "body" {
		return p.inBody
	}
	return fmt.Sprint(p.inBody, p.In, " ", p.Name)
}

// declaredParameters gives the path item's parameters, as the operation's own override and add to them.
func (c *compiler) declaredParameters(op *operation) (declared []parameter, err error) {
	indexes := map[string]int{}
	for _, owner := range []*yaml.Node{op.item, op.node} {
		list, err := c.files.follow(get(owner, "parameters"))
		if err != nil {
			return nil, err
		}
		if !isNull(list) && !isList(list) && len(list.Content)+len(list.Value) > 0 {
			return nil, fmt.Errorf("its parameters, on line %d, are not a list", list.Line)
		}
		var owned []int // the indexes in declared that this owner has set
		for _, n := range items(list) {
			p, err := c.parameter(n)
			if err != nil {
				return nil, err
			}
			if at, overrides := indexes[p.identity()]; overrides {
				if isPreferHeader(p.Parameter) && slices.Contains(owned, at) { // PostgREST declares it once for each preference
					p.Schema = c.schemas.add(&contract.Schema{AnyOf: []contract.Ref{declared[at].Schema, p.Schema}})
					p.hidden = p.hidden || declared[at].hidden
				}
				declared[at] = p
			} else if p.Name != "" || p.inBody == "body" || p.In == contract.InQueryString {
				indexes[p.identity()], declared = len(declared), append(declared, p)
			}
			if at, isDeclared := indexes[p.identity()]; isDeclared {
				owned = append(owned, at)
			}
		}
	}
	return declared, nil
}

// pathParameters gives what a hidden route needs to know: which parameters take several segments.
// It reads no schema, and as much as it can.
func (c *compiler) pathParameters(op *operation) (found []contract.Parameter) {
	for _, n := range c.parametersIn("path", op) {
		name, _ := parameterName(text(get(n, "name")))
		found = append(found, contract.Parameter{Name: name, In: contract.InPath, MultiSegment: isMultiSegment(n), Segments: cmp.Or(op.templates[name], c.segmentsOf(n))})
	}
	for _, name := range op.Names() {
		found = append(found, contract.Parameter{Name: name, In: contract.InPath, Segments: op.templates[name]})
	}
	return found
}

// parametersIn gives the parameters of one location, less those that cannot be read.
func (c *compiler) parametersIn(location string, op *operation) (found []*yaml.Node) {
	for _, n := range slices.Concat(items(get(op.item, "parameters")), items(get(op.node, "parameters"))) {
		if n, err := c.files.follow(n); err == nil && strings.EqualFold(strings.TrimSpace(text(get(n, "in"))), location) {
			found = append(found, n)
		}
	}
	return found
}

// isMultiSegment knows GitHub's extension and Azure's.
func isMultiSegment(n *yaml.Node) bool {
	return isTrue(get(n, "x-multi-segment")) || isTrue(get(n, "x-ms-skip-url-encoding"))
}

func (c *compiler) parameter(n *yaml.Node) (p parameter, err error) {
	if n, err = c.files.follow(n); err != nil {
		return p, err
	}
	p, known := c.parameters[n]
	if known {
		return p, nil
	}
	if p, err = c.readParameter(n); err != nil {
		return p, fmt.Errorf("parameter %s: %w", text(get(n, "name")), err)
	}
	c.parameters[n] = p
	return p, nil
}

var locations = map[string]contract.Location{
	"path": contract.InPath, "query": contract.InQuery, "header": contract.InHeader, "cookie": contract.InCookie,
	"querystring": contract.InQueryString, "body": contract.InQuery, "formdata": contract.InQuery,
}

func (c *compiler) readParameter(n *yaml.Node) (p parameter, err error) {
	var read openapi3.Parameter
	if err := decode(n, parameterShape, &read); err != nil {
		return p, err
	}
	in := strings.ToLower(strings.TrimSpace(read.In))
	location, known := locations[in]
	if !known {
		return p, fmt.Errorf(`"in" is %q, not path, query, header or cookie`, read.In)
	}
	p.Parameter = contract.Parameter{
		Name: read.Name, In: location, Description: read.Description,
		Required: read.Required, Deprecated: read.Deprecated, AllowReserved: read.AllowReserved,
	}
	p.hidden = c.schemas.isInternal(n) || c.schemas.isInternal(get(n, "schema"))
	read.In = in
	switch in {
	case "path":
		p.Name, _ = parameterName(p.Name)
		p.Required, p.MultiSegment, p.Segments = true, isMultiSegment(n), c.segmentsOf(n)
		p.EncodedSlashes, p.ownSlashes = boolean(get(n, slashesKey))
	case "body", "formdata":
		p.inBody, read.In = in, "query"
		p.isFile = text(get(n, "type")) == "file" || text(get(n, "items", "type")) == "file"
	case "querystring":
		read.In = "query"
	}
	method, err := read.SerializationMethod()
	if err != nil {
		return p, err
	}
	p.Explode = method.Explode
	if p.Style, err = styleOf(method.Style); err != nil {
		return p, err
	}
	if err := c.readParameterSchema(n, &p); err != nil {
		return p, err
	}
	if in == "query" && slices.Contains([]string{"$expand", "$select", "$orderby"}, p.Name) {
		c.loosenOData(&p)
	}
	return p, nil
}

func (c *compiler) readParameterSchema(n *yaml.Node, p *parameter) error {
	for mediaType, media := range members(get(n, "content")) {
		media, err := c.files.follow(media)
		p.MediaType, p.Schema = normalMediaType(mediaType), c.schemas.ref(get(media, "schema"))
		return err
	}
	if schema := get(n, "schema"); schema != nil {
		p.Schema = c.schemas.ref(schema)
	} else {
		p.Schema = c.schemas.ofParameter(n, p.inBody != "")
	}
	if c.dialect == swagger2 && text(get(n, "type")) == "array" {
		applyCollectionFormat(text(get(n, "collectionFormat")), p)
	}
	return nil
}

var styles = map[string]contract.Style{
	"form": contract.Form, "cookie": contract.Form, "simple": contract.Simple, "label": contract.Label, "matrix": contract.Matrix,
	"spacedelimited": contract.SpaceDelimited, "pipedelimited": contract.PipeDelimited, "tabdelimited": contract.TabDelimited,
	"deepobject": contract.DeepObject,
}

func styleOf(name string) (contract.Style, error) {
	style, known := styles[strings.ToLower(name)]
	if !known {
		return 0, errors.New("style " + name + " is not one of OpenAPI's")
	}
	return style, nil
}

// setParameters keeps those that a program supplies, and adds those that only the path key declares.
func (c *compiler) setParameters(op *operation, declared []parameter) {
	names := op.Names()
	for _, p := range declared {
		switch {
		case p.inBody != "", p.In == contract.InPath && !slices.Contains(names, p.Name):
		case p.hidden:
			op.hideParameter(p.Parameter)
		case p.In == contract.InHeader && isOwnHeader(p.Name):
			if !contract.IsSettable(p.Name) {
				op.notes = append(op.notes, "header "+p.Name+" is not a caller's to set, so programs neither see nor supply it")
			}
		case c.security.isCredential(p.In, p.Name, p.Description):
			op.notes = append(op.notes, credentialNote(p.Name))
			if p.In == contract.InQuery {
				op.Credentials = append(op.Credentials, p.Name)
			}
		default:
			if p.In == contract.InCookie {
				op.notes = append(op.notes, "cookie parameters are never sent")
			}
			if p.In == contract.InPath && !p.ownSlashes {
				p.EncodedSlashes = op.encodedSlashes
			}
			op.Parameters = append(op.Parameters, p.Parameter)
		}
	}
	for _, name := range names {
		p := c.ensureParameter(op, contract.Parameter{Name: name, In: contract.InPath, Style: contract.Simple, EncodedSlashes: op.encodedSlashes}, "")
		p.MultiSegment = p.MultiSegment || strings.Contains(op.Path, "{"+name+"+}")
		p.Segments = cmp.Or(op.templates[name], p.Segments)
	}
	for _, condition := range op.Conditions() {
		if !c.security.isCredential(contract.InQuery, condition.Name, "") {
			c.ensureParameter(op, contract.Parameter{Name: condition.Name, In: contract.InQuery, Explode: true}, condition.Value)
		}
	}
}

// ensureParameter makes a parameter required, and declares it if the contract has not.
func (c *compiler) ensureParameter(op *operation, p contract.Parameter, only string) *contract.Parameter {
	at := slices.IndexFunc(op.Parameters, func(other contract.Parameter) bool { return other.In == p.In && other.Name == p.Name })
	if at < 0 {
		schema := &contract.Schema{Types: contract.TypeString}
		if only != "" {
			schema.Enum = value.NewArray(value.NewString(only))
		}
		p.Schema = c.schemas.add(schema)
		at, op.Parameters = len(op.Parameters), append(op.Parameters, p)
	}
	op.Parameters[at].Required = true
	return &op.Parameters[at]
}

// isOwnHeader knows the headers that OpenAPI says to ignore, and those that no caller may set.
func isOwnHeader(name string) bool {
	return strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type") || !contract.IsSettable(name)
}
