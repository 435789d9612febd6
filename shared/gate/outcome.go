package gate

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// isSuccess reports whether status is a success for the request: 2xx, 304, or the redirect status that a write's
// operation declares as its only success. A read's redirect is followed instead, since it points to the data.
func (p *Prepared) isSuccess(status int) bool {
	return status < http.StatusMultipleChoices || status == http.StatusNotModified || p.IsWrite() && status == p.operation.Response.Status
}

// isRejected reports whether the body of a write's successful response says that the write failed.
// A flag that the request itself set to false is the record's data, echoed by the API.
func (p *Prepared) isRejected(response *Response) bool {
	if !p.IsWrite() || response.Decoding() == contract.AsBytes {
		return false
	}
	body, _ := response.Text()
	okIsFalse, successIsFalse := findFalseFlags(body)
	if !okIsFalse && !successIsFalse {
		return false
	}
	sentOK, sentSuccess := findFalseFlags(p.request.Body)
	return okIsFalse && !sentOK || successIsFalse && !sentSuccess
}

// findFalseFlags reports which of a JSON object's top-level members "ok" and "success" are false.
func findFalseFlags(body []byte) (okIsFalse, successIsFalse bool) {
	var flags struct {
		OK      jsontext.Value `json:"ok"`
		Success jsontext.Value `json:"success"`
	}
	if !bytes.Contains(body, []byte("false")) || json.Unmarshal(body, &flags, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return false, false
	}
	return flags.OK.Kind() == jsontext.KindFalse, flags.Success.Kind() == jsontext.KindFalse
}
