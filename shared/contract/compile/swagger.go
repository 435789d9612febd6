package compile

import (
	"errors"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// Swagger 2.0 declares bodies as parameters, and styles as collection formats.

func applyCollectionFormat(format string, p *parameter) {
	p.Explode = format == "multi"
	switch format {
	case "ssv":
		p.Style = contract.SpaceDelimited
	case "tsv":
		p.Style = contract.TabDelimited
	case "pipes":
		p.Style = contract.PipeDelimited
	}
}

// swaggerMediaTypes reads "consumes" or "produces".
func (c *compiler) swaggerMediaTypes(op *operation, key string) (mediaTypes []string) {
	for _, mediaType := range texts(nearest(key, op.node, c.files.root)) {
		mediaTypes = append(mediaTypes, normalMediaType(mediaType))
	}
	if mediaTypes == nil {
		return []string{jsonType}
	}
	return distinct(mediaTypes)
}

func (c *compiler) readSwaggerBody(op *operation, declared []parameter) error {
	body := slices.IndexFunc(declared, func(p parameter) bool { return p.inBody == "body" })
	hasFields := slices.ContainsFunc(declared, func(p parameter) bool { return p.inBody == "formdata" })
	switch {
	case body >= 0 && hasFields:
		return errors.New("it has both a body parameter and formData parameters")
	case body >= 0:
		if declared[body].hidden {
			op.hide("its body is " + internalKey)
		}
		op.BodyRequired = declared[body].Required
		for _, mediaType := range c.swaggerMediaTypes(op, "consumes") {
			op.Bodies = append(op.Bodies, contract.Body{MediaType: mediaType, Schema: declared[body].Schema})
		}
	case hasFields:
		c.readSwaggerForm(op, declared)
	}
	sortBodies(op.Bodies)
	return nil
}

func (c *compiler) readSwaggerForm(op *operation, declared []parameter) {
	form, hasFile := &contract.Schema{Types: contract.TypeObject}, false
	var encodings []contract.Encoding
	for _, p := range declared {
		if p.inBody != "formdata" {
			continue
		}
		if p.hidden {
			form.Hidden = append(form.Hidden, p.Name)
			continue
		}
		form.Properties = append(form.Properties, contract.Property{Name: p.Name, Schema: p.Schema})
		if p.Required {
			form.Required = append(form.Required, p.Name)
		}
		if p.isFile {
			hasFile = true
		} else if !p.Explode {
			encodings = append(encodings, contract.Encoding{Field: p.Name, Styled: true, Style: p.Style})
		}
	}
	schema := c.withoutCredentials(op, c.schemas.add(form))
	op.BodyRequired = len(c.schemas.all[schema].Required) > 0

	mediaTypes := slices.DeleteFunc(c.swaggerMediaTypes(op, "consumes"), func(mediaType string) bool {
		return !isForm(mediaType) || hasFile && !strings.HasPrefix(mediaType, multipartType)
	})
	if len(mediaTypes) == 0 && hasFile {
		mediaTypes = []string{multipartType}
	} else if len(mediaTypes) == 0 {
		mediaTypes = []string{formType}
	}
	for _, mediaType := range mediaTypes {
		op.Bodies = append(op.Bodies, contract.Body{MediaType: mediaType, Schema: schema, Encodings: encodings})
	}
}
