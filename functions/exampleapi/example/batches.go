package example

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const (
	queued    = "queued"
	running   = "running"
	completed = "completed"
	failed    = "failed"
	cancelled = "cancelled"

	maxWordCount = 1_000_000
)

type batch struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Status   string `json:"status"`
	Archived bool   `json:"archived"`
	languagePair
	WordCount   int     `json:"word_count"`
	GlossaryID  *string `json:"glossary_id"`
	CreatedAt   string  `json:"created_at"`
	CompletedAt *string `json:"completed_at"`
}

func listBatches(ws workspace, r *http.Request) (any, error) {
	query := r.URL.Query()
	matches, err := batchFilter(query)
	if err != nil {
		return nil, err
	}
	return ws.batches().list(r.Context(), query, matches, func(b batch) string { return b.ID })
}

func batchFilter(query url.Values) (func(batch) bool, error) {
	for name, allowed := range map[string][]string{
		"status":          {queued, running, completed, failed, cancelled},
		"archived":        {"true", "false"},
		"target_language": languages,
	} {
		if err := checkOneOf(name, query.Get(name), allowed); query.Has(name) && err != nil {
			return nil, err
		}
	}
	matches := func(name, value string) bool { return !query.Has(name) || query.Get(name) == value }
	return func(b batch) bool {
		return matches("status", b.Status) && matches("archived", strconv.FormatBool(b.Archived)) &&
			matches("target_language", b.Target) && matches("glossary_id", *cmp.Or(b.GlossaryID, new("")))
	}, nil
}

func createBatch(ws workspace, r *http.Request) (any, error) {
	body, err := decodeBody[struct {
		Name string `json:"name"`
		languagePair
		WordCount  int     `json:"word_count"`
		GlossaryID *string `json:"glossary_id"`
	}](r)
	if err := cmp.Or(err, checkText("name", body.Name), body.check()); err != nil {
		return nil, err
	}
	if body.WordCount < 1 || body.WordCount > maxWordCount {
		return nil, invalid("word_count must be from 1 to %d", maxWordCount)
	}
	if body.GlossaryID != nil {
		followed, err := ws.glossaries().get(r.Context(), *body.GlossaryID)
		if err != nil {
			return nil, err
		}
		if followed.languagePair != body.languagePair {
			return nil, invalid("glossary %s is for %s to %s", followed.ID, followed.Source, followed.Target)
		}
	}
	now := time.Now()
	created := batch{
		ID: newID("bat", now, rand.Uint32()), Name: body.Name, Status: queued, languagePair: body.languagePair,
		WordCount: body.WordCount, GlossaryID: body.GlossaryID, CreatedAt: timestamp(now),
	}
	return created, ws.batches().put(r.Context(), created)
}

func getBatch(ws workspace, r *http.Request) (any, error) {
	return ws.batches().get(r.Context(), r.PathValue("batch_id"))
}

func updateBatch(ws workspace, r *http.Request) (any, error) {
	body, err := decodeBody[struct {
		Name     *string `json:"name"`
		Archived *bool   `json:"archived"`
	}](r)
	if err != nil {
		return nil, err
	}
	fields := item{}
	if body.Name != nil {
		if err := checkText("name", *body.Name); err != nil {
			return nil, err
		}
		fields["name"] = text(*body.Name)
	}
	if body.Archived != nil {
		fields["archived"] = &types.AttributeValueMemberBOOL{Value: *body.Archived}
	}
	if len(fields) == 0 {
		return nil, invalid("the body must have name or archived")
	}
	return ws.batches().apply(r.Context(), r.PathValue("batch_id"), setFields(fields))
}

func deleteBatch(ws workspace, r *http.Request) (any, error) {
	return nil, ws.batches().delete(r.Context(), r.PathValue("batch_id"))
}

// moveBatch makes the handler that gives a batch a new status, if it has one of two others.
func moveBatch(to, from, orFrom string) func(workspace, *http.Request) (any, error) {
	return func(ws workspace, r *http.Request) (any, error) {
		fields := item{"status": text(to)}
		if to == completed {
			fields["completed_at"] = text(timestamp(time.Now()))
		}
		move := setFields(fields)
		move.condition = "#status IN (:from, :orFrom)"
		move.values[":from"], move.values[":orFrom"] = text(from), text(orFrom)
		move.refuse = func(b batch) error {
			return conflict("batch %s is %s; it must be %s or %s", b.ID, b.Status, from, orFrom)
		}
		return ws.batches().apply(r.Context(), r.PathValue("batch_id"), move)
	}
}

func setFields(fields item) change[batch] {
	set := change[batch]{names: map[string]string{}, values: item{}}
	var assignments []string
	for name, value := range fields {
		set.names["#"+name], set.values[":"+name] = name, value
		assignments = append(assignments, "#"+name+" = :"+name)
	}
	set.update = "SET " + strings.Join(assignments, ", ")
	return set
}
