package advice

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/value"
)

var (
	// slashed are the things whose names often have slashes.
	slashed = setOf("path filepath pathname logpath dir directory branch ref refname basehead revision url uri arn cidr prefix mimetype timezone")
	// slashedInGit have them where an API is about Git repositories.
	slashedInGit = setOf("git tag base head archive label")
	gitSegments  = setOf("commits repos git")
	// keyed hold things by a key that reads like a path.
	keyed = setOf("object blob kv")
	// bareNames say nothing of a thing, so the segment before them does.
	bareNames = setOf("name key")

	saysSlashes = regexp.MustCompile(`(?i)%2F|\b(url|uri)[- ]?encoded\b|\b(may|can) (also )?(contain|include|have) (forward )?slash|\b(file ?path|full path)\b`)
	noSlashes   = regexp.MustCompile(`(?i)\b(not|cannot|can't|no|without)\b[^.]{0,30}\bslash`)
)

func (r *review) slashes() Concern {
	c := Concern{
		Title:  "Path values that probably hold slashes",
		Remedy: "A value with a slash is refused. " + slashesKey + ": true sends it as %2F, and x-multi-segment: true as it is written.",
	}
	inGit := slices.ContainsFunc(r.operations, func(op *operation) bool { return gitSegments.find(op.segments...) != "" })
	for _, op := range r.operations {
		for _, p := range op.Parameters {
			location, declared := op.declared.PathParameters[p.Name]
			if !declared {
				location = op.declared.Location
			}
			if p.In != contract.InPath || slices.Contains(location.Extensions, slashesKey) || !r.refusesSlashes(p) {
				continue
			}
			if reason := r.explainSlashes(op, p, inGit); reason != "" {
				c.Findings = append(c.Findings, Finding{op.Route, reason, Fix{Target: location.Target, Extension: slashesKey, Value: []string{"true"}}})
			}
		}
	}
	return c
}

// refusesSlashes reports whether the default is all that keeps a slash out of a parameter.
func (r *review) refusesSlashes(p contract.Parameter) bool {
	s := r.index.Schema(p.Schema)
	if p.MultiSegment || p.EncodedSlashes || p.Segments != "" || slices.Contains(r.index.Info().WorkspaceParameters, p.Name) {
		return false
	}
	if pattern, err := regexp.Compile(s.Pattern); err == nil && !pattern.MatchString("a/b") && !strings.Contains(strings.ReplaceAll(s.Pattern, "^/", ""), "/") {
		return false
	}
	return (s.Types == 0 || s.Types&contract.TypeString != 0) && s.Format != "uuid" && (s.Enum.Len() == 0 || hasSlash(s.Enum))
}

func hasSlash(v value.Value) bool {
	for _, item := range v.Items() {
		if hasSlash(item) {
			return true
		}
	}
	return v.Kind() == value.String && strings.Contains(v.Text(), "/")
}

func (r *review) explainSlashes(op *operation, p contract.Parameter, inGit bool) string {
	subject := "{" + p.Name + "}"
	s := r.index.Schema(p.Schema)
	about := cmp.Or(p.Description, s.Description)
	if noSlashes.MatchString(about) {
		return ""
	}
	for _, e := range op.declared.Examples {
		if e.Parameter == p.Name && hasSlash(e.Value) {
			return subject + " has a slash in its example"
		}
	}
	if hasSlash(s.Enum) {
		return subject + " has a slash in its enum"
	}
	// The thing is the name's last word, as in file_path, or the one before "name", as in branch_name and /branches/{name}.
	name := split(p.Name)
	things := name[max(len(name)-1, 0):]
	if bare := bareNames.find(things...); bare != "" {
		things = name[:len(name)-1]
		if at := slices.Index(op.segments, subject); len(things) == 0 && at > 0 {
			parent := op.segments[at-1]
			if things = split(parent); keyed.find(things...) != "" || bare == "key" && strings.Contains(strings.ToLower(parent), "bucket") {
				return subject + " is an object's key"
			}
		} else if keyed.find(things...) != "" {
			return subject + " is an object's key"
		}
	}
	if len(name) > 1 && name[len(name)-1] == "ref" { // a reference to a thing, as in base_ref and issuer_ref
		things = name[:len(name)-1]
	}
	thing := slashed.find(things...)
	if inGit {
		thing = cmp.Or(thing, slashedInGit.find(things...))
	}
	if thing != "" && !slices.ContainsFunc(split(words.ExtractSentence(about, 60)), func(word string) bool { return word == "id" && !saysSlashes.MatchString(about) }) {
		return subject + " is named for " + strconv.Quote(thing)
	}
	if description := saysSlashes.FindString(about); description != "" {
		return subject + " has " + strconv.Quote(description) + " in its description"
	}
	return ""
}
