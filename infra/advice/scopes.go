package advice

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

var administrative = setOf("admin administration sysadmin superadmin superuser sudo impersonate impersonation rbac debug internal")

var adminTag = regexp.MustCompile(`(?i)^(\w+[ _-])?admin(istration)?([ _./-]|$)`)

// administration takes the concerns whose fixes change an operation's default scope.
func (r *review) administration(effects ...Concern) Concern {
	c := Concern{
		Title:  "Administrative routes under the ordinary scopes",
		Remedy: "An everyday key may call them. " + scopesKey + " asks for more, and x-internal: true hides them.",
	}
	reasons := map[*operation]string{}
	ordinary := map[string]bool{"read": true, "write": true}
	for _, op := range r.operations {
		if reason := r.explainAdministrative(op); reason != "" {
			reasons[op] = reason
			continue
		}
		for _, scope := range slices.Concat(op.Rule.Scopes...) {
			ordinary[scope] = ordinary[scope] || administrative.find(split(scope)...) == ""
		}
	}
	if len(reasons) == len(r.operations) { // then the word sets nothing apart
		return c
	}
	newEffects := map[contract.Route]string{}
	for _, concern := range effects {
		for _, f := range concern.Findings {
			newEffects[f.Route] = f.Fix.Value[0]
		}
	}
	for _, op := range r.operations {
		if reasons[op] == "" || op.settles(scopesKey) {
			continue
		}
		var scopes []string
		if len(op.Rule.Scopes) > 0 {
			i := slices.IndexFunc(op.Rule.Scopes, func(all []string) bool {
				return !slices.ContainsFunc(all, func(scope string) bool { return !ordinary[scope] })
			})
			if i < 0 {
				continue
			}
			scopes = op.Rule.Scopes[i]
		}
		switch usual := len(scopes) == 1 && (scopes[0] == "read" || scopes[0] == "write"); {
		case usual && op.declared.AnyMethod:
			scopes = []string{"read", "write"}
		case usual && newEffects[op.Route] != "":
			scopes = []string{newEffects[op.Route]}
		}
		fix := Fix{Target: op.declared.Target, Extension: scopesKey, Value: append(slices.Clip(scopes), "admin"), List: true}
		c.Findings = append(c.Findings, Finding{op.Route, reasons[op], fix})
	}
	return c
}

func (r *review) explainAdministrative(op *operation) string {
	for i, segment := range op.segments {
		// At a path's end, "internal" is one kind of a thing among others.
		if name := strings.ToLower(strings.Trim(segment, "_-")); administrative[name] && (name != "internal" || i < len(op.segments)-1) {
			return "its path has " + strconv.Quote(name)
		}
	}
	if groups := r.index.Info().Groups; op.Group < len(groups) {
		if name := groups[op.Group].Name; adminTag.MatchString(name) {
			return "its tag is " + strconv.Quote(name)
		}
	}
	return ""
}
