package example

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheFirstPageHasTenCompletedBatchesThatAreNotArchived(t *testing.T) {
	first := answer[page[batch]](start(t), "GET /batches?status=completed&limit=100", "")
	if len(first.Data) != 100 || !first.HasMore {
		t.Errorf("got %d batches, has_more %v", len(first.Data), first.HasMore)
	}
	matching := slices.DeleteFunc(first.Data, func(b batch) bool { return b.Archived || b.CompletedAt == nil })
	if len(matching) < 10 || len(matching) == 100 {
		t.Errorf("%d of 100 are not archived", len(matching))
	}
}

func TestPagesHoldEveryMatchOnceNewestFirst(t *testing.T) {
	c := start(t)
	all := everything[batch](c, "GET /batches?limit=80")
	newestFirst := func(a, b batch) int { return strings.Compare(b.CreatedAt, a.CreatedAt) }
	if len(all) != sampleBatchCount || !slices.IsSortedFunc(all, newestFirst) {
		t.Fatalf("got %d batches, sorted %v", len(all), slices.IsSortedFunc(all, newestFirst))
	}
	followed := answer[page[glossary]](c, "GET /glossaries", "").Data[0].ID
	for query, matches := range map[string]func(batch) bool{
		"status=failed&limit=7":            func(b batch) bool { return b.Status == failed },
		"archived=true&target_language=ja": func(b batch) bool { return b.Archived && b.Target == "ja" },
		"glossary_id=" + followed:          func(b batch) bool { return b.GlossaryID != nil && *b.GlossaryID == followed },
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(b batch) bool { return !matches(b) })
		if diff := cmp.Diff(want, everything[batch](c, "GET /batches?"+query), cmp.AllowUnexported(batch{})); diff != "" || len(want) == 0 {
			t.Errorf("%s, of %d: %s", query, len(want), diff)
		}
	}
	if body := c.send("GET /batches?glossary_id=none", "").Body.String(); !strings.HasPrefix(body, `{"data":[],`) {
		t.Errorf("an empty page is %s", body)
	}
}

func TestACursorOutlivesItsRecord(t *testing.T) {
	c := start(t)
	two := answer[page[batch]](c, "GET /batches?limit=2", "")
	one := answer[page[batch]](c, "GET /batches?limit=1", "")
	c.expect(http.StatusNoContent, "DELETE /batches/"+one.Data[0].ID, "")
	if next := answer[page[batch]](c, "GET /batches?limit=1&cursor="+*one.NextCursor, ""); next.Data[0].ID != two.Data[1].ID {
		t.Errorf("got %+v", next)
	}
}

func TestNothingCrossesWorkspaces(t *testing.T) {
	acme := start(t)
	other := acme.in("Acme")
	b := "/batches/" + answer[batch](acme, "POST /batches", newBatch).ID
	id := answer[glossary](acme, "POST /glossaries", newGlossary).ID
	g := "/glossaries/" + id
	added := answer[term](acme, "POST "+g+"/terms", `{"source": "a", "target": "b"}`)
	before := acme.send("GET "+b, "").Body.String() + acme.send("GET "+g+"/terms", "").Body.String()

	for operation, body := range map[string]string{
		"GET " + b: "", "PATCH " + b: `{"archived": true}`, "DELETE " + b: "", "POST " + b + "/cancel": "",
		"GET " + g: "", "DELETE " + g: "", "GET " + g + "/terms": "", "DELETE " + g + "/terms": "",
		"POST " + g + "/terms": `{"source": "c", "target": "d"}`, "DELETE " + g + "/terms/" + added.ID: "",
		"POST /batches": strings.Replace(newBatch, "{", `{"glossary_id": "`+id+`",`, 1),
	} {
		other.expect(http.StatusNotFound, operation, body)
	}
	cursor := *answer[page[batch]](acme, "GET /batches", "").NextCursor
	other.expect(http.StatusBadRequest, "GET /batches?cursor="+cursor, "")
	acme.expect(http.StatusBadRequest, "GET /glossaries?cursor="+cursor, "")
	if n := len(everything[batch](other, "GET /batches?limit=100")); n != sampleBatchCount {
		t.Errorf("the other workspace has %d batches", n)
	}
	if after := acme.send("GET "+b, "").Body.String() + acme.send("GET "+g+"/terms", "").Body.String(); after != before {
		t.Errorf("%s became %s", before, after)
	}
	acme.in("").expect(http.StatusForbidden, "GET /batches", "")
}

func TestABatchsLife(t *testing.T) {
	c := start(t)
	path := "/batches/" + answer[batch](c, "POST /batches", newBatch).ID
	c.expect(http.StatusConflict, "POST "+path+"/retry", "")
	for _, step := range [][2]string{{"cancel", cancelled}, {"retry", queued}, {"complete", completed}} {
		if b := answer[batch](c, "POST "+path+"/"+step[0], ""); b.Status != step[1] || (b.CompletedAt != nil) != (b.Status == completed) {
			t.Errorf("after %s: %+v", step[0], b)
		}
	}
	c.expect(http.StatusConflict, "POST "+path+"/cancel", "")
	c.expect(http.StatusOK, "PATCH "+path, `{"archived": true}`)
	c.expect(http.StatusOK, "PATCH "+path, `{"name": "春 <&> :name"}`)
	if b := answer[batch](c, "GET "+path, ""); !b.Archived || b.Name != "春 <&> :name" || b.WordCount != 900 {
		t.Errorf("got %+v", b)
	}
	c.expect(http.StatusNoContent, "DELETE "+path, "")
	c.expect(http.StatusNotFound, "PATCH "+path, `{"archived": false}`)
	c.expect(http.StatusNotFound, "GET "+path, "")
}

func TestTermsAddedAtOnceAreAllKeptAndNoneTwice(t *testing.T) {
	c := start(t)
	terms := "/glossaries/" + answer[glossary](c, "POST /glossaries", newGlossary).ID + "/terms"
	statuses := make([]int, 40)
	var callers sync.WaitGroup
	for i := range statuses {
		callers.Go(func() {
			statuses[i] = c.send("POST "+terms, fmt.Sprintf(`{"source": "a/b.%02d", "target": "x"}`, i/2)).Code
		})
	}
	callers.Wait()
	slices.Sort(statuses)
	if statuses[0] != 201 || statuses[19] != 201 || statuses[20] != 409 || statuses[39] != 409 {
		t.Errorf("got %v", statuses)
	}
	stored := everything[term](c, "GET "+terms+"?limit=6")
	if len(stored) != 20 || stored[0].Source != "a/b.00" || stored[19].Source != "a/b.19" {
		t.Fatalf("got %v", stored)
	}
	c.expect(http.StatusNoContent, "DELETE "+terms+"/"+stored[0].ID, "")
	c.expect(http.StatusNotFound, "DELETE "+terms+"/"+stored[0].ID, "")
	if body := c.send("GET "+strings.TrimSuffix(terms, "/terms"), "").Body.String(); !strings.Contains(body, `"term_count":19`) {
		t.Errorf("got %s", body)
	}
	c.expect(http.StatusOK, "DELETE "+terms, "")
	if stored := everything[term](c, "GET "+terms+"?"); len(stored) != 0 {
		t.Errorf("got %v", stored)
	}
	c.expect(http.StatusCreated, "POST "+terms, `{"source": "a/b.01", "target": "y"}`)
	if stored := everything[term](c, "GET "+terms+"?"); len(stored) != 1 {
		t.Errorf("got %v", stored)
	}
}

func TestAGlossaryWithoutTermsListsNone(t *testing.T) {
	c := start(t)
	fresh := "/glossaries/" + answer[glossary](c, "POST /glossaries", newGlossary).ID + "/terms"
	emptied := "/glossaries/" + answer[page[glossary]](c, "GET /glossaries", "").Data[1].ID + "/terms"
	for _, stored := range everything[term](c, "GET "+emptied+"?") {
		c.expect(http.StatusNoContent, "DELETE "+emptied+"/"+stored.ID, "")
	}
	for _, terms := range []string{fresh, emptied} {
		if stored := everything[term](c, "GET "+terms+"?"); len(stored) != 0 {
			t.Errorf("%s has %v", terms, stored)
		}
	}
}

func TestAFullGlossaryRefusesATerm(t *testing.T) {
	c := start(t)
	full := wholeGlossary{glossary{ID: "gl_full", TermCount: maxTerms - 1}, noTerms()}
	if err := c.stored().wholeGlossaries().put(t.Context(), full); err != nil {
		t.Fatal(err)
	}
	c.expect(http.StatusCreated, "POST /glossaries/gl_full/terms", `{"source": "a", "target": "b"}`)
	c.expect(http.StatusConflict, "POST /glossaries/gl_full/terms", `{"source": "b", "target": "b"}`)
}

func TestBadInputIsRefused(t *testing.T) {
	c := start(t)
	french := answer[page[glossary]](c, "GET /glossaries", "").Data[1].ID
	long := strings.Repeat("x", 2000)
	for _, query := range []string{"limit=0", "limit=101", "limit=ten", "status=done", "archived=1", "target_language=xx", "cursor=!", "cursor=" + long} {
		c.expect(http.StatusBadRequest, "GET /batches?"+query, "")
	}
	for _, edit := range [][2]string{
		{"{", ""}, {"name", "title"}, {"Spring catalogue", ""}, {"Spring catalogue", long}, {`"de"`, `"en"`}, {`"de"`, `"xx"`},
		{"900", "0"}, {"900", `"900"`}, {"{", `{"glossary_id": "` + french + `",`},
	} {
		c.expect(http.StatusBadRequest, "POST /batches", strings.Replace(newBatch, edit[0], edit[1], 1))
	}
	c.expect(http.StatusBadRequest, "PATCH /batches/x", "{}")
	for _, operation := range []string{"GET /batches/" + long, "PUT /batches", "GET /", "DELETE /glossaries/" + french + "/terms/" + blankID} {
		c.expect(http.StatusNotFound, operation, "")
	}
}

func (c caller) stored() workspace {
	return workspace{&store{client: c.db.Client, table: "example"}, c.workspace}
}

func TestFirstCallsOnManyInstancesEachSeeTheSamplesOnce(t *testing.T) {
	c := start(t)
	var callers sync.WaitGroup
	for range 4 {
		instance := c.onNewInstance()
		for range 2 {
			callers.Go(func() {
				if n := len(everything[batch](instance, "GET /batches?limit=100")); n != sampleBatchCount {
					t.Errorf("got %d batches", n)
				}
			})
		}
	}
	callers.Wait()
}

func TestSeedingThatDiedIsFinishedAndALateStepUndoesNothing(t *testing.T) {
	c := start(t)
	ws, startTime := c.stored(), time.UnixMilli(time.Now().Add(-time.Minute).UnixMilli())
	items, err := ws.sampleItems(startTime)
	if err != nil {
		t.Fatal(err)
	}
	if err := ws.seedMarks().put(t.Context(), seedMark{"start", startTime.UnixMilli()}); err != nil {
		t.Fatal(err)
	}
	if stored, err := ws.storeStep(t.Context(), "step0", items[:itemsPerStep]); !stored {
		t.Fatal(err)
	}

	all := everything[batch](c, "GET /batches?limit=100")
	if len(all) != sampleBatchCount {
		t.Fatalf("got %d batches", len(all))
	}
	c.expect(http.StatusNoContent, "DELETE /batches/"+all[0].ID, "")
	if stored, err := ws.storeStep(t.Context(), "step0", items[:itemsPerStep]); stored || err != nil {
		t.Errorf("the late step gave %v, %v", stored, err)
	}
	c.onNewInstance().expect(http.StatusNotFound, "GET /batches/"+all[0].ID, "")
}
