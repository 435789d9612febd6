package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// security is what the contract says of credentials.
type security struct {
	root []requirement
	keys []*openapi3.SecurityScheme // those of type apiKey
}

// requirement is one alternative of a "security" list.
type requirement struct{ schemes, scopes []string }

func (c *compiler) readSecurity() (err error) {
	root := c.files.root
	if c.security.root, err = readRequirements(get(root, "security")); err != nil {
		return c.files.errorAt(get(root, "security"), "%v", err)
	}
	for _, section := range []string{"#/components/securitySchemes", "#/securityDefinitions"} {
		schemes, _ := c.files.resolve(section)
		if schemes, err = c.files.follow(schemes); err != nil {
			return c.files.errorAt(root, "%v", err)
		}
		for name, n := range members(schemes) {
			var scheme openapi3.SecurityScheme
			if n, err = c.files.follow(n); err != nil {
				return c.files.errorAt(schemes, "security scheme %s: %v", name, err)
			}
			if decode(n, schemeShape, &scheme) == nil && strings.EqualFold(scheme.Type, "apiKey") {
				c.security.keys = append(c.security.keys, &scheme)
				if strings.EqualFold(scheme.In, "query") && !slices.Contains(c.info.Credentials, scheme.Name) {
					c.info.Credentials = append(c.info.Credentials, scheme.Name)
				}
			}
		}
	}
	return nil
}

var errSecurityForm = errors.New("security must be a list such as [{oauth: [read]}]")

// readRequirements guesses at nothing: a scope that was passed over would open the operation.
func readRequirements(n *yaml.Node) (all []requirement, err error) {
	if !isNull(n) && !isList(n) {
		return nil, errSecurityForm
	}
	for _, item := range items(n) {
		if !isMap(item) {
			return nil, errSecurityForm
		}
		var r requirement
		for scheme, scopes := range members(item) {
			if !isNull(scopes) && (!isList(scopes) || slices.ContainsFunc(scopes.Content, func(n *yaml.Node) bool { return !isScalar(n) })) {
				return nil, errSecurityForm
			}
			r.schemes, r.scopes = append(r.schemes, scheme), append(r.scopes, texts(scopes)...)
		}
		slices.Sort(r.schemes)
		r.scopes = distinct(r.scopes)
		all = append(all, r)
	}
	return all, nil
}

func (c *compiler) readRequirements(op *operation) (err error) {
	own := get(op.node, "security")
	if isNull(own) {
		op.requirements = c.security.root
		return nil
	}
	op.requirements, err = readRequirements(own)
	op.public = err == nil && op.requirements == nil
	return err
}

// accepts reports whether a credential of these schemes is enough for one of the alternatives.
func (op *operation) accepts(schemes []string) bool {
	return op.requirements == nil || slices.ContainsFunc(op.requirements, func(r requirement) bool { return len(without(r.schemes, schemes)) == 0 })
}

func without(all, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(dropped, item) })
}

// usual gives the schemes of the contract's ordinary credential: the root's first alternative, or else
// the one that most operations have. Hidden ones count, so that hiding changes no other's scopes.
// It gives several where they tie, and one that is empty where most operations declare nothing.
func (s *security) usual(operations []*operation) [][]string {
	for _, r := range s.root {
		if r.schemes != nil {
			return [][]string{r.schemes}
		}
	}
	counts, undeclared, maxCount := map[string]int{}, 0, 0
	var candidates [][]string
	for _, op := range operations {
		if op.requirements == nil && !op.public && op.node != nil {
			undeclared++
		}
		counted := map[string]bool{"[]": true}
		for _, r := range op.requirements {
			if name := fmt.Sprint(r.schemes); !counted[name] {
				if counts[name]++; counts[name] == 1 {
					candidates = append(candidates, r.schemes)
				}
				counted[name], maxCount = true, max(maxCount, counts[name])
			}
		}
	}
	if undeclared > maxCount {
		return [][]string{nil}
	}
	return slices.DeleteFunc(candidates, func(schemes []string) bool { return counts[fmt.Sprint(schemes)] < maxCount })
}

// applyDefaults gives its scopes to each operation for which x-codemode-scopes has not.
func (s *security) applyDefaults(operations []*operation) {
	usual := s.usual(operations)
	for _, op := range operations {
		if op.visible() && !op.scoped {
			op.Rule.Scopes = op.defaultScopes(usual)
		}
		if slices.ContainsFunc(slices.Concat(op.Rule.Scopes...), isNoScope) {
			op.notes = append(op.notes, "a scope has a space or a comma in it, so only a key with * holds it: set "+scopesKey)
		}
	}
}

func (op *operation) defaultScopes(usual [][]string) (alternatives [][]string) {
	for _, r := range op.requirements {
		if len(r.scopes) > 0 {
			alternatives = append(alternatives, r.scopes)
		}
	}
	if alternatives != nil || op.public && !op.Rule.Write {
		return simplest(alternatives)
	}
	base := []string{"read"}
	if op.Rule.Write {
		base = []string{"write"}
	}
	refused := slices.IndexFunc(usual, func(schemes []string) bool { return !op.accepts(schemes) })
	if refused < 0 {
		return [][]string{base}
	}
	for _, r := range op.requirements {
		alternatives = append(alternatives, distinct(slices.Concat(base, without(r.schemes, usual[refused]))))
	}
	op.notes = append(op.notes, "these do not accept the usual security scheme, so they need a scope named after their own")
	return simplest(alternatives)
}

// simplest drops each alternative that asks for all that another does.
func simplest(alternatives [][]string) (retained [][]string) {
	within := func(some, all []string) bool { return len(without(some, all)) == 0 }
	for _, scopes := range alternatives {
		if !slices.ContainsFunc(retained, func(other []string) bool { return within(other, scopes) }) {
			retained = append(slices.DeleteFunc(retained, func(other []string) bool { return within(scopes, other) }), scopes)
		}
	}
	return retained
}

// isCredential reports whether a parameter carries what the function itself supplies. Many contracts
// declare their key as a plain parameter, so the common names count as well as the security schemes.
func (s *security) isCredential(in contract.Location, name, description string) bool {
	if in == contract.InPath || in == contract.InQueryString {
		return false
	}
	if slices.ContainsFunc(s.keys, func(key *openapi3.SecurityScheme) bool {
		return locations[strings.ToLower(key.In)] == in && strings.EqualFold(key.Name, name)
	}) {
		return true
	}
	return contract.IsCredentialName(name) || spelling.Fold(name) == "token" && strings.HasPrefix(strings.ToLower(description), "authentication token")
}

func credentialNote(name string) string {
	return "parameter " + name + " carries a credential, so programs neither see nor supply it"
}

// withoutCredentials drops from a form the field that the contract describes as the caller's own token.
// A field's name alone says too little: a form may well store another service's api_key.
func (c *compiler) withoutCredentials(op *operation, ref contract.Ref) contract.Ref {
	c.schemas.readQueued()
	form := *c.schemas.all[ref]
	at := slices.IndexFunc(form.Properties, func(p contract.Property) bool {
		return p.Name == "token" && c.security.isCredential(contract.InQuery, p.Name, c.schemas.all[p.Schema].Description)
	})
	if at < 0 {
		return ref
	}
	op.notes, op.Credentials = append(op.notes, credentialNote("token")), distinct(append(op.Credentials, "token"))
	form.Properties, form.Required = slices.Delete(slices.Clone(form.Properties), at, at+1), without(form.Required, []string{"token"})
	return c.schemas.add(&form)
}
