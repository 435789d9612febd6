package approval

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"

	"github.com/codemode-lambda/codemode/shared/plan"
)

// hashPlan returns the SHA-256 of the members id, subject, workspace, program and writes of the plan's View, with whole
// bodies and without the writes' outcomes. The JSON is canonical (RFC 8785), except that numbers keep their digits.
// docs/operations.md tells operators how to recompute it.
func hashPlan(r *Record, p *plan.Plan) (string, error) {
	hashed := struct {
		ID        string  `json:"id"`
		Subject   string  `json:"subject"`
		Workspace string  `json:"workspace"`
		Program   string  `json:"program,omitzero"`
		Writes    []Write `json:"writes"`
	}{ID: r.ID, Subject: r.Subject, Workspace: r.Workspace, Program: p.Program}
	for i := range p.Writes {
		hashed.Writes = append(hashed.Writes, newWrite(i+1, &p.Writes[i], math.MaxInt))
	}
	encoded, err := json.Marshal(hashed, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = (*jsontext.Value)(&encoded).Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded)), err
}
