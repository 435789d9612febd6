package compile

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// readOperation fills in an operation, or leaves it out. An error stops the build.
func (c *compiler) readOperation(op *operation) error {
	if op.item == nil { // the overlay removed it
		return nil
	}
	if err := cmp.Or(c.checkKeys(op.node, atOperation), c.checkMembers(op.node, func(string) bool { return false }), c.readExtensions(op)); err != nil {
		return err
	}
	// Each part is read whatever became of the last: a hidden route needs its parameters and servers too.
	faults := []error{c.checkRoute(op), c.checkServers(op), c.readRequirements(op), c.readInputs(op), c.readResponse(op), describe(op)}
	for _, err := range faults {
		if isRefusal(err) && op.visible() {
			return fmt.Errorf("%s: %s: %w", c.files.rootPath, op, err)
		}
	}
	if err := cmp.Or(faults...); err != nil {
		op.leaveOut(err)
	}
	if !op.visible() {
		op.Parameters = append(op.Parameters, c.pathParameters(op)...) // in case readInputs failed
	}
	return nil
}

func describe(op *operation) error {
	var read openapi3.Operation
	if err := decode(op.node, operationShape, &read); err != nil {
		return err
	}
	op.Name, op.Summary, op.Description, op.Deprecated = read.OperationID, read.Summary, read.Description, read.Deprecated
	if op.Summary == "" && op.Description == "" {
		op.Summary, op.Description = text(get(op.item, "summary")), text(get(op.item, "description"))
	}
	if op.group = strings.TrimSpace(append(read.Tags, "")[0]); op.group == "" {
		op.group = groupOf(op.Path)
	}
	return nil
}

func (c *compiler) readInputs(op *operation) error {
	declared, err := c.declaredParameters(op)
	if err != nil {
		return err
	}
	c.setParameters(op, declared)
	switch {
	case op.fromAny && op.Method == http.MethodGet:
	case get(op.node, "requestBody") == nil:
		err = c.readSwaggerBody(op, declared) // in any version: half-converted contracts keep these
	default:
		err = c.readBody(op)
	}
	if op.Method == http.MethodPatch {
		c.readPatches(op)
	}
	return err
}

func (c *compiler) readBody(op *operation) error {
	body, err := c.files.follow(get(op.node, "requestBody"))
	if err != nil || isNull(body) {
		return err
	}
	if !isMap(body) {
		return fmt.Errorf("its requestBody, on line %d, is not an object", body.Line)
	}
	op.BodyRequired = isTrue(get(body, "required"))
	for mediaType, media := range members(get(body, "content")) {
		if media, err = c.files.follow(media); err != nil {
			return err
		}
		if c.schemas.isInternal(findMediaSchema(media)) {
			op.hide("its body is " + internalKey)
		}
		read := contract.Body{MediaType: normalMediaType(mediaType), Schema: c.schemas.ref(findMediaSchema(media))}
		if read.Encodings, err = readEncodings(get(media, "encoding")); err != nil {
			return err
		}
		if isForm(read.MediaType) {
			read.Schema = c.withoutCredentials(op, read.Schema)
		}
		op.Bodies = append(op.Bodies, read)
	}
	if op.Bodies == nil {
		op.Bodies = []contract.Body{{MediaType: jsonType, Schema: c.schemas.ref(get(body, "schema"))}}
	}
	sortBodies(op.Bodies)
	return nil
}

func readEncodings(n *yaml.Node) (encodings []contract.Encoding, err error) {
	for field, member := range members(n) {
		var read openapi3.Encoding
		if decode(member, encodingShape, &read) != nil {
			continue
		}
		method := read.SerializationMethod()
		style, err := styleOf(method.Style)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field, err)
		}
		encodings = append(encodings, contract.Encoding{
			Field: field, ContentType: read.ContentType, Styled: read.Style != "" || read.Explode != nil, Style: style, Explode: method.Explode,
		})
	}
	return encodings, nil
}

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

func normalMediaType(mediaType string) string { return strings.ToLower(strings.TrimSpace(mediaType)) }

func isForm(mediaType string) bool {
	return strings.HasPrefix(mediaType, formType) || strings.HasPrefix(mediaType, multipartType)
}

// preference is lowest for the media type that is easiest for a program to write and to read.
func preference(mediaType string) int {
	essence := contract.NormalizeMediaType(mediaType)
	return slices.Index([]bool{
		mediaType == jsonType,
		essence == jsonType,
		contract.IsJSON(essence) && !strings.Contains(essence, "*"),
		essence == formType,
		essence == multipartType,
		essence == "text/plain",
		!strings.Contains(essence, "*"),
		true,
	}, true)
}

func sortBodies(bodies []contract.Body) {
	slices.SortStableFunc(bodies, func(a, b contract.Body) int { return preference(a.MediaType) - preference(b.MediaType) })
}

// readResponse takes the lowest successful status that has a body, or else the lowest. A response
// only describes, so one that cannot be read costs a note and not the operation.
func (c *compiler) readResponse(op *operation) error {
	responses := get(op.node, "responses")
	var statuses []string
	for status := range members(responses) {
		if len(status) == 3 && status[0] == '2' || status == "default" && len(responses.Content) == 2 {
			statuses = append(statuses, status)
		}
	}
	if statuses == nil && op.Rule.Write {
		statuses = findSuccessRedirect(responses)
	}
	slices.Sort(statuses)
	for i, status := range statuses {
		response, err := c.response(op, status, get(responses, status))
		if isRefusal(err) {
			return err
		} else if err != nil {
			op.notes = append(op.notes, unreadResponse)
		}
		if i == 0 || response.MediaType != "" {
			op.Response = response
		}
		if response.MediaType != "" {
			break
		}
	}
	c.readStatusSchemas(op)
	return nil
}

// findSuccessRedirect returns the redirect status that stands for success in responses that declare no 2xx, or nil.
func findSuccessRedirect(responses *yaml.Node) []string {
	for _, status := range []string{"303", "302", "301", "307", "308"} {
		if get(responses, status) != nil {
			return []string{status}
		}
	}
	return nil
}

const unreadResponse = "a $ref in the response names nothing, so search cannot show all that is returned"

func (c *compiler) response(op *operation, status string, n *yaml.Node) (response contract.Response, err error) {
	response.Status, _ = strconv.Atoi(strings.ReplaceAll(strings.ToUpper(status), "X", "0"))
	if n, err = c.files.follow(n); err != nil {
		return response, err
	}
	for name := range members(get(n, "headers")) {
		response.Headers = append(response.Headers, name)
	}
	var schema *yaml.Node
	consider := func(mediaType string, its *yaml.Node) {
		if mediaType = normalMediaType(mediaType); response.MediaType == "" || preference(mediaType) < preference(response.MediaType) {
			response.MediaType, schema = mediaType, its
		}
	}
	for mediaType, media := range members(get(n, "content")) {
		if media, err = c.files.follow(media); err != nil {
			return response, err
		}
		consider(mediaType, findMediaSchema(media))
	}
	if its := get(n, "schema"); its != nil {
		for _, mediaType := range c.swaggerMediaTypes(op, "produces") {
			consider(mediaType, its)
		}
	}
	response.Schema = c.schemas.ref(schema)
	return response, nil
}

// omitBroken leaves out the operations whose inputs cannot be validated for want of a schema.
func (c *compiler) omitBroken(operations []*operation) error {
	broken := c.schemas.finish()
	for _, op := range operations {
		if !op.visible() {
			continue
		}
		for ref := range refsOf(&op.Operation) {
			switch err := broken[*ref]; {
			case isRefusal(err):
				return fmt.Errorf("%s: %s: %w", c.files.rootPath, op, err)
			case err == nil:
			case ref == &op.Response.Schema:
				op.notes = append(op.notes, unreadResponse)
			case !op.Unvalidated:
				op.leaveOut(err)
			}
		}
	}
	return nil
}
