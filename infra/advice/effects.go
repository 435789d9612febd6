package advice

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

var (
	readVerbs = setOf("get list search retrieve fetch find lookup look read show view query count return describe download render preview check paginate")
	// changeVerbs are seldom nouns, so one says that something is changed wherever it stands.
	changeVerbs = setOf(`create delete remove destroy revoke add modify edit send resend cancel activate deactivate enable disable approve reject
		subscribe unsubscribe execute invoke reset restart reboot shutdown purge flush logout signout rotate regenerate uninstall`)
	// leadingVerbs are nouns as well, and count only as a path's last word or before an article.
	leadingVerbs = setOf("update set start stop run trigger clear refresh sync kill reload lock unlock publish mark open close push")
	// tunnels are requests that reach past the API, whatever their summary says.
	tunnels = setOf("exec attach portforward proxy shell")
	// hazards are in the names of POSTs that read like reads and may not be.
	hazards = setOf("graphql sql command statement script start save saved async asynchronous generate update")
	// issuedCredentialWords are what a POST makes or takes when it is said to get one. A search for them is still a read.
	issuedCredentialWords = setOf("token password secret credential session login auth oauth sign signed presigned upload lock next receive claim pop dequeue export job run set")
	searchVerbs           = setOf("search list count filter paginate")
	// sideEffects are how a description admits to one: "If there is none, it is created".
	sideEffects = setOf("create creates created deletes removes marks consumes increments starts sends")
	articles    = setOf("a an the all")
)

func (r *review) actions() Concern {
	c := Concern{
		Title:  "GETs that look like actions",
		Remedy: "Read-only callers may call them, and they are retried and run in previews. " + effectKey + ": write makes them writes.",
	}
	for _, op := range r.operations {
		if op.Rule.Write || op.settles(effectKey) || op.settles(pagingKey) {
			continue
		}
		if reason := explainAction(op); reason != "" {
			c.Findings = append(c.Findings, op.finding(reason, effectKey, "write"))
		}
	}
	return c
}

func explainAction(op *operation) string {
	name, atEnd := op.lastLiteral()
	whole, leadingWords := strings.Join(name, ""), append(slices.Clip(op.title), "", "")
	// Of one thing it is a way in, as in /pods/{name}/exec. Elsewhere it may be a setting.
	ofOneThing := slices.ContainsFunc(op.segments[:max(slices.Index(op.segments, whole), 0)], isParameter)
	titleReads := readVerbs.find(leadingWords[0]) != ""
	switch {
	case tunnels[whole] && (!titleReads || ofOneThing && !contract.IsJSON(op.Response.MediaType)):
		return "its path has " + strconv.Quote(whole)
	case titleReads, len(name) == 0, readVerbs[name[0]]:
		return ""
	case changeVerbs[whole], changeVerbs[name[0]] && (leadingWords[0] == "" || changeVerbs.find(leadingWords[0]) != ""),
		leadingVerbs[whole] && atEnd && (leadingWords[0] == "" || leadingVerbs.find(leadingWords[0]) != ""):
		return "its path has " + strconv.Quote(strings.Join(name, " "))
	case op.endsInPlural():
		return ""
	case changeVerbs[leadingWords[0]], articles[leadingWords[1]] && (changeVerbs.find(leadingWords[0]) != "" || leadingVerbs.find(leadingWords[0]) != ""):
		return "its summary starts with " + strconv.Quote(leadingWords[0])
	}
	return ""
}

func (r *review) reads() Concern {
	c := Concern{
		Title:  "POSTs that look like reads",
		Remedy: "Read-only callers cannot call them, and a preview plans them as writes. If they change nothing, say " + effectKey + ": read.",
	}
	for _, op := range r.operations {
		// One declaration of every method cannot be a read.
		if op.Method != http.MethodPost || op.settles(effectKey) || op.declared.AnyMethod || op.Rule.Approval {
			continue
		}
		if reason := explainRead(op); reason != "" {
			c.Findings = append(c.Findings, op.finding(reason, effectKey, "read"))
		}
	}
	return c
}

// explainRead is wary, since a write that is taken for a read loses its guards.
func explainRead(op *operation) string {
	name, atEnd := op.lastLiteral()
	all := slices.Concat(op.title, name, split(op.Name))
	if status := op.Response.Status; status > http.StatusOK || changeVerbs.find(all...) != "" || hazards.find(all...) != "" {
		return ""
	}
	if issuedCredentialWords.find(all...) != "" && searchVerbs.find(slices.Concat(op.title[:min(len(op.title), 1)], name)...) == "" {
		return ""
	}
	// Where a thing can be deleted or replaced, a POST changes it.
	if slices.ContainsFunc(op.siblings, func(other *contract.Operation) bool { return other.Rule.Write && other.Method != http.MethodPost }) {
		return ""
	}
	if slices.ContainsFunc(split(words.ExtractProse(op.Description, 600)), func(word string) bool { return sideEffects[word] }) {
		return ""
	}
	if len(name) > 1 && (name[0] == "batch" || name[0] == "bulk" || name[0] == "multi") {
		name = name[1:]
	}
	namedRead := atEnd && len(name) > 0 && readVerbs[name[0]] && !slices.Contains([]string{"read", "view", "return", "check"}, name[0])
	switch {
	case len(op.title) > 0 && readVerbs.find(op.title[0]) != "" && !slices.Contains([]string{"check", "return"}, op.title[0]):
		return "its summary starts with " + strconv.Quote(op.title[0])
	case namedRead && (len(op.title) == 0 || slices.Contains(op.title, name[0]) || name[0] == "search"):
		return "its path ends in " + strconv.Quote(strings.Join(name, " "))
	}
	return ""
}
