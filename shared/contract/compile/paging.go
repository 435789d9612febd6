package compile

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// readPaging reads x-codemode-paging. A fault in it stops the build, since it would cut lists short.
func (c *compiler) readPaging(op *operation) (err error) {
	n := get(op.node, pagingKey)
	if n == nil || op.fromAny && op.Method != http.MethodGet {
		return nil
	}
	if op.Paging, err = contract.ParsePaging(toValue(n)); err == nil && op.visible() {
		err = c.checkPaging(op)
	}
	if err != nil {
		return c.files.errorAt(n, "%s of %s: %v", pagingKey, op, err)
	}
	return nil
}

// checkPaging refuses a rule whose second page the gate would refuse.
func (c *compiler) checkPaging(op *operation) error {
	p := op.Paging
	isIt := func(declared contract.Parameter) bool {
		// The parameter may be a member of an object, as page[number] is, or of the whole query string.
		base, _, _ := strings.Cut(p.Parameter, "[")
		isMember := slices.ContainsFunc(c.schemas.all[declared.Schema].Properties, func(member contract.Property) bool { return member.Name == p.Parameter })
		return declared.In == contract.InQueryString || declared.In == contract.InQuery && (declared.Name == p.Parameter || declared.Name == base || isMember)
	}
	switch {
	case p.Kind == contract.NotPaged:
	case op.Rule.Write:
		return fmt.Errorf("only a read can be paged: if this one changes nothing, add %s: read", effectKey)
	case slices.Contains(op.HiddenParameters, p.Parameter) && !p.InBody:
		return fmt.Errorf("its parameter %s is %s", p.Parameter, internalKey)
	case p.Parameter == "" || op.Unvalidated:
	case p.InBody && len(op.Bodies) == 0:
		return fmt.Errorf("its parameter is body.%s, but the operation takes no body", p.Parameter)
	case !p.InBody && !slices.ContainsFunc(op.Parameters, isIt):
		return fmt.Errorf("the operation has no query parameter %s: declare it, or write body.%[1]s for a field of the body", p.Parameter)
	}
	return nil
}
