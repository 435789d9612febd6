package bind

import (
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file holds what no call may have, whether or not it is validated. Many servers merge the query and
// the body's fields into one set of parameters, so a name that is withheld in one is withheld in both.

const suppliedProblem = "cannot be set: the server adds the credentials and the caller's identity"

// SetsHiddenInput reports whether the call has an input that the operation withholds. Such a call may not
// be sent as another operation of the same route either.
func (c *Binding) SetsHiddenInput() bool { return c.hasHiddenInput }

func (c *Binding) guard() {
	validator, notation := c.binder.validator, validate.Notation{IsPlaceholder: c.in.IsPlaceholder}
	screened := validate.Report{}
	for i, argument := range c.arguments {
		var guarded []contract.Ref
		p := &c.op.Parameters[i]
		if c.op.HidesFields {
			guarded = []contract.Ref{p.Schema}
		}
		if guarded != nil || isContainer(argument) || argument.Rounded() {
			validator.Screen(&screened, parameterName(p), argument, notation, guarded...)
		}
	}
	c.guardQuery(&screened)
	c.guardBody(&screened)
	c.hasHiddenInput = c.hasHiddenInput || !screened.IsEmpty()
	c.report.Merge(&screened)
}

// guardQuery goes by the names that are sent, whichever parameter or map they came from.
func (c *Binding) guardQuery(report *validate.Report) {
	for pair := range strings.SplitSeq(c.request.RawQuery, "&") {
		name, text, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		if pair == "" || report.IsFull() {
			continue
		}
		declared := c.declaresQuery(name)
		if problem := c.explainWithheld(name, declared); problem != "" {
			report.Add(validate.Path("query", name), problem)
		} else if c.op.HidesFields && !declared {
			text, _ = url.QueryUnescape(text)
			c.screenPair(report, name, text)
		}
	}
}

// screenPair looks for a hidden field in a pair that is no parameter as a whole.
func (c *Binding) screenPair(report *validate.Report, name, text string) {
	screen := func(where, key string, guarded ...contract.Ref) {
		pair := value.NewObject(value.Member{Key: strings.ToValidUTF8(key, ""), Value: value.NewString(strings.ToValidUTF8(text, ""))})
		c.binder.validator.Screen(report, where, pair, validate.Notation{}, guarded...)
	}
	screen("query", name, c.op.Guarded...)
	for i := range c.op.Parameters {
		switch p := &c.op.Parameters[i]; {
		case p.In != contract.InQuery:
		case ReadsAs(name, p.Name), c.parameterField(p).spreads():
			screen("query", name, p.Schema)
		}
	}
}

// declaresQuery reports whether the contract names a query parameter just so, alone or as a member of one.
func (c *Binding) declaresQuery(name string) bool {
	return slices.ContainsFunc(c.op.Parameters, func(p contract.Parameter) bool {
		return p.In == contract.InQuery && p.Name == name
	}) || slices.ContainsFunc(c.op.Parameters, func(p contract.Parameter) bool {
		spread := p.In == contract.InQueryString || p.In == contract.InQuery && c.parameterField(&p).spreads()
		return spread && slices.Contains(c.shape(p.Schema).Names(), name)
	})
}

// explainWithheld says why a name in the query is not the caller's to give, or gives "".
func (c *Binding) explainWithheld(name string, declared bool) string {
	switch {
	case isMethodOverride(name):
		return overrideProblem
	case c.isSupplied(name), !declared && c.isCredential(name):
		return suppliedProblem
	case !declared && readsAsAny(name, c.op.HiddenParameters):
		return validate.Withheld
	default:
		return ""
	}
}

func (c *Binding) isSupplied(name string) bool { return readsAsAny(name, c.in.Supplied) }

func (c *Binding) isCredential(name string) bool {
	base, _ := splitBrackets(name)
	return c.isContractCredential(name) || contract.IsCredentialName(base)
}

func (c *Binding) isContractCredential(name string) bool {
	return readsAsAny(name, c.op.Credentials) || readsAsAny(name, c.binder.index.Info().Credentials)
}

func readsAsAny(key string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return ReadsAs(key, name) })
}

func (c *Binding) standsIn(text string) bool {
	return c.in.IsPlaceholder != nil && c.in.IsPlaceholder(text)
}

// isSuppliedField is isSupplied for the body. A JSON field that the contract declares is the API's data,
// as "version" is beside a Version header, unless it has the very name.
func (c *Binding) isSuppliedField(name string) bool {
	if c.body.kind == jsonBody && c.shape(c.body.declared.Schema).Declares(name) {
		return slices.Contains(c.in.Supplied, name)
	}
	return c.isSupplied(name)
}

func (c *Binding) guardBody(report *validate.Report) {
	b, validator := &c.body, c.binder.validator
	if b.kind == noBody {
		return
	}
	shape := c.shape(b.declared.Schema)
	for name := range c.Fields() {
		where, declared := func() string { return validate.Path("body", name) }, shape.Declares(name)
		switch {
		case report.IsFull():
		case isMethodOverride(name):
			report.Add(where(), overrideProblem)
		case c.isSuppliedField(name), !declared && c.isContractCredential(name):
			report.Add(where(), suppliedProblem)
		case !declared && readsAsAny(name, c.op.HiddenParameters):
			report.Add(where(), validate.Withheld)
		}
	}
	notation := validate.Notation{IsPlaceholder: c.in.IsPlaceholder}
	if b.kind != opaqueBody {
		validator.Screen(report, "body", b.value, notation, c.op.Guarded...)
		if b.form != nil && c.op.Guarded != nil {
			validator.Screen(report, "body", b.form.received(), notation, c.op.Guarded...)
		}
		return
	}
	if c.op.Guarded == nil || c.isUpload() {
		return
	}
	structured := slices.IndexFunc(c.op.Bodies, isStructured)
	if parsed, err := value.ParseJSON([]byte(b.value.Text())); err == nil {
		validator.Screen(report, "body", parsed, notation, c.op.Guarded...)
	} else if structured >= 0 {
		report.Add("body", "cannot be checked as "+contract.NormalizeMediaType(b.contentType)+"; give it as an object, with no Content-Type")
	} else if word := validator.Mentions(b.value.Text(), c.op.Guarded...); word != "" {
		report.Add(validate.Path("body", word), validate.Withheld)
	}
}

func isStructured(b contract.Body) bool {
	return kindOf(b.MediaType) != opaqueBody || covers(b.MediaType, "application/json")
}

// isUpload reports whether the body is a file, whose content is no input of the operation.
func (c *Binding) isUpload() bool {
	declared := c.body.declared
	if shape := c.shape(declared.Schema); shape.IsFile() {
		return len(c.op.Bodies) == 1 || !slices.ContainsFunc(c.op.Bodies, isStructured)
	}
	return contract.NormalizeMediaType(declared.MediaType) == "application/octet-stream" && !slices.ContainsFunc(c.op.Bodies, isStructured)
}
