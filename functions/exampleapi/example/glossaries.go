package example

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// maxTerms keeps a glossary within DynamoDB's 400 KB an item, however its terms are spelt.
const maxTerms = 300

type glossary struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	languagePair
	TermCount int    `json:"term_count"`
	CreatedAt string `json:"created_at"`
}

// A wholeGlossary is a glossary as it is stored. It holds its terms, so one atomic write empties or deletes it.
type wholeGlossary struct {
	glossary
	Terms map[string]term `json:"terms"`
}

type term struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Target string `json:"target"`
}

// blankID is an entry that every glossary has and no list shows: the DynamoDB embedded in dev garbles an empty map.
const blankID = "blank"

func noTerms() map[string]term { return map[string]term{blankID: {}} }

func (t term) stored() types.AttributeValue {
	return &types.AttributeValueMemberM{Value: item{"id": text(t.ID), "source": text(t.Source), "target": text(t.Target)}}
}

// newTerm derives the id from the source text, so that a glossary cannot hold that text twice.
func newTerm(source, target string) term { return term{"term_" + digest(source), source, target} }

func listGlossaries(ws workspace, r *http.Request) (any, error) {
	all := func(glossary) bool { return true }
	return ws.glossaries().list(r.Context(), r.URL.Query(), all, func(g glossary) string { return g.ID })
}

func createGlossary(ws workspace, r *http.Request) (any, error) {
	body, err := decodeBody[struct {
		Name string `json:"name"`
		languagePair
	}](r)
	if err := cmp.Or(err, checkText("name", body.Name), body.check()); err != nil {
		return nil, err
	}
	now := time.Now()
	created := glossary{newID("gl", now, rand.Uint32()), body.Name, body.languagePair, 0, timestamp(now)}
	return created, ws.wholeGlossaries().put(r.Context(), wholeGlossary{created, noTerms()})
}

func getGlossary(ws workspace, r *http.Request) (any, error) {
	return ws.glossaries().get(r.Context(), r.PathValue("glossary_id"))
}

func deleteGlossary(ws workspace, r *http.Request) (any, error) {
	return nil, ws.glossaries().delete(r.Context(), r.PathValue("glossary_id"))
}

func listTerms(ws workspace, r *http.Request) (any, error) {
	g, err := ws.wholeGlossaries().get(r.Context(), r.PathValue("glossary_id"))
	if err != nil {
		return nil, err
	}
	request, err := parsePageRequest(r.URL.Query(), ws.glossaries().partition()+g.ID)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(g.Terms, func(id string, t term) bool { return id == blankID || t.Source <= request.after })
	terms := slices.SortedFunc(maps.Values(g.Terms), func(a, b term) int { return strings.Compare(a.Source, b.Source) })
	return cutPage(request, terms, func(t term) string { return t.Source }), nil
}

func addTerm(ws workspace, r *http.Request) (any, error) {
	body, err := decodeBody[struct {
		Source string `json:"source"`
		Target string `json:"target"`
	}](r)
	if err := cmp.Or(err, checkText("source", body.Source), checkText("target", body.Target)); err != nil {
		return nil, err
	}
	added := newTerm(body.Source, body.Target)
	_, err = ws.wholeGlossaries().apply(r.Context(), r.PathValue("glossary_id"), change[wholeGlossary]{
		update:    "SET terms.#term = :term ADD term_count :one",
		condition: "attribute_not_exists(terms.#term) AND term_count < :most",
		names:     map[string]string{"#term": added.ID},
		values:    item{":term": added.stored(), ":one": number(1), ":most": number(maxTerms)},
		refuse: func(g wholeGlossary) error {
			if _, exists := g.Terms[added.ID]; exists {
				return conflict("the glossary has %q already, as %s", added.Source, added.ID)
			}
			return conflict("the glossary is full: it has %d terms", maxTerms)
		},
	})
	return added, err
}

func clearTerms(ws workspace, r *http.Request) (any, error) {
	return ws.glossaries().apply(r.Context(), r.PathValue("glossary_id"), change[glossary]{
		update: "SET terms = :none, term_count = :zero",
		values: item{":none": &types.AttributeValueMemberM{Value: item{blankID: term{}.stored()}}, ":zero": number(0)},
	})
}

func deleteTerm(ws workspace, r *http.Request) (any, error) {
	id := r.PathValue("term_id")
	missing := notFound("the glossary has no term %q", id)
	if id == blankID || checkText("term_id", id) != nil {
		return nil, missing
	}
	return ws.glossaries().apply(r.Context(), r.PathValue("glossary_id"), change[glossary]{
		update:    "REMOVE terms.#term ADD term_count :less",
		condition: "attribute_exists(terms.#term)",
		names:     map[string]string{"#term": id},
		values:    item{":less": number(-1)},
		refuse:    func(glossary) error { return missing },
	})
}
