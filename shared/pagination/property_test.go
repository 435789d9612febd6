package pagination_test

import (
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
	"github.com/codemode-lambda/codemode/shared/value"
)

var caseCount = flag.Int("lists", 3000, "how many lists TestEveryRowOnceOrAnError generates")

// listCase is one generated API, one call of request.all, and the changes that the list undergoes meanwhile.
type listCase struct {
	simulatedAPI
	options     pagination.Options
	isFiltered  bool
	changeCount int // that remain to be made
	changeKind  changeKind
	changed     map[int]bool // the rows that were inserted or deleted, and so may or may not be returned
}

type changeKind int

const (
	insertion changeKind = iota
	deletion
	replacement // a deletion and an insertion, which keep the total
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func generateCase(seed int) *listCase {
	random := rand.New(rand.NewPCG(19, uint64(seed)))
	c := &listCase{style: styles[seed%len(styles)], random: random, changed: map[int]bool{}, isFiltered: random.IntN(2) == 0,
		defaultSize: pick(random, 2, 3, 10, 15, 20), maxSize: pick(random, 10, 20, 1000), hasMoreFlag: random.IntN(4) == 0, faultyRequest: 1 + random.IntN(4),
		total:       pick(random, "", "", "", "true", "true", "true", "first page", "page length", "too high", "capped", "remaining"),
		pastEnd:     pick(random, "", "", "", "", "404", "last page"),
		fault:       pick(random, "", "", "", "", "", "", "", "error page", "unstable sort", "filtered after the limit"),
		changeCount: pick(random, 0, 0, 0, 1, 1, 4), changeKind: pick(random, insertion, deletion, replacement)}
	c.hasIDs = random.IntN(5) > 0 || c.selector > byOffset && c.next == ""
	for id := range pick(random, 0, 1, 20, 40, random.IntN(30), random.IntN(150), random.IntN(150)) {
		c.rows = append(c.rows, id)
	}
	slices.SortFunc(c.rows, c.compareIDs)
	c.excludeUndetectable()
	c.excludeUndetectableByStyle()

	inputs := map[string]any{}
	if size := pick(random, 0, 0, 4, 10, 25, 100); size > 0 && c.size != "" {
		inputs[c.size] = size
	}
	if c.pageable {
		inputs = map[string]any{"pageable": inputs}
	}
	text, _ := json.Marshal(inputs)
	c.options = pagination.Options{Method: http.MethodGet, Path: "/rows", MaxItems: pick(random, 0, 0, 0, 0, 1+random.IntN(40))}
	c.options.Query, _ = value.ParseJSON(text)
	if c.inBody {
		c.options.Method, c.options.Body, c.options.Query = http.MethodPost, c.options.Query, value.Value{}
	}
	if c.isFiltered {
		c.options.RawQuery = "state=open"
	}
	return c
}

// excludeUndetectable removes the combinations of which no response has any trace. docs/programs.md states them.
func (c *listCase) excludeUndetectable() {
	isNumbered := c.selector <= byOffset && !c.opaque
	if c.fault == "unstable sort" && c.selector > byOffset || c.fault == "filtered after the limit" && (!isNumbered || c.total == "remaining") {
		c.fault = ""
	}
	if c.fault == "unstable sort" { // it could show a new row in place of an old one
		c.changeCount = 0
	}
	// A page of which every row is filtered out looks like the end, as does a short one under a false total.
	if c.fault == "filtered after the limit" {
		c.defaultSize = max(c.defaultSize, 3)
		c.total = map[bool]string{true: c.total}[c.total != "page length" && c.total != "capped"]
	}
}

// excludeUndetectableByStyle does the same for the styles that cannot be rechecked or probed.
func (c *listCase) excludeUndetectableByStyle() {
	// A cursor that hides an offset cannot be checked, so only a total shows a change.
	if c.selector == byOffset && c.opaque {
		c.changeCount = map[bool]int{true: min(c.changeCount, 1)}[c.total == "true" && c.fault == "" && c.changeKind != replacement]
	}
	// A second replacement could move a page's rows back before it is rechecked.
	if c.changeKind == replacement && c.selector <= byOffset {
		c.changeCount = min(c.changeCount, 1)
	}
	if c.selector == newestByDefault { // no id is before 0
		c.rows = slices.DeleteFunc(c.rows, func(id int) bool { return id == 0 })
	}
	// These count, or say nothing of, the rows before the first page.
	if c.selector == newestByDefault || c.selector == fromKey {
		c.hasMoreFlag, c.total = c.hasMoreFlag && c.selector == fromKey, strings.TrimSuffix(c.total, "remaining")
	}
}

// changeList may make one of the remaining changes.
func (c *listCase) changeList() {
	if c.changeCount == 0 || c.random.IntN(2) == 0 {
		return
	}
	c.changeCount--
	if c.changeKind != insertion && len(c.rows) > 0 {
		index := c.random.IntN(len(c.rows))
		c.changed[c.rows[index]] = true
		c.rows = slices.Delete(c.rows, index, index+1)
	}
	id := 1001 + 2*len(c.changed)
	if c.changeKind != deletion {
		index := map[bool]int{false: len(c.rows)}[c.descending]
		if c.selector <= byOffset {
			index = c.random.IntN(len(c.rows) + 1)
		}
		c.changed[id], c.rows = true, slices.Insert(c.rows, index, id)
	}
}

type pageResult struct {
	summary pagination.Summary
	ids     []int
	status  int
	err     error
}

func (c *listCase) fetchPage(api pagination.API, request paginator.Request) (result pageResult) {
	state, _ := json.Marshal(request)
	page, err := api.NewPageRequest(c.options, string(state))
	if err != nil {
		return pageResult{err: err}
	}
	status, header, body := c.serve(page.Call)
	if status != http.StatusOK {
		return pageResult{status: status}
	}
	result.summary, result.err = page.ReadPage(header, body)
	var envelope struct {
		Data []map[string]int `json:"data"`
	}
	if json.Unmarshal(body, &envelope) != nil {
		_ = json.Unmarshal(body, &envelope.Data) // an error page has no rows
	}
	for _, row := range envelope.Data {
		result.ids = append(result.ids, row["id"]+row["serial"])
	}
	return result
}

// readAll is the loop of all.js. The list changes between the requests of different steps.
func (c *listCase) readAll(api pagination.API) (ids []int, err error) {
	p, results := paginator.New(), []pageResult{c.fetchPage(api, paginator.Request{})}
	for step := (paginator.Step{}); step.Await != paginator.Done; {
		result := results[step.Await]
		switch {
		case result.err != nil:
			return nil, result.err
		case len(results) > 1000:
			panic("the list does not end")
		case result.status != 0:
			step, err = p.AcceptStatus(result.status)
		default:
			step, err = p.AcceptPage(result.summary.Page)
		}
		if err != nil {
			return nil, err
		} else if step.Reset {
			ids = nil
		}
		ids = append(ids, result.ids[step.Start:step.End]...)
		c.changeList()
		for _, request := range step.Requests {
			results = append(results, c.fetchPage(api, request))
		}
	}
	return ids, nil
}

// checkRows compares ids, in order, with the rows that were in the list throughout.
func (c *listCase) checkRows(ids []int) error {
	isExcluded := func(id int) bool { return c.isFiltered && id%2 == 0 || c.isHidden(id) }
	got := slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return c.changed[id] })
	want := slices.DeleteFunc(slices.Clone(c.rows), func(id int) bool { return c.changed[id] || isExcluded(id) })
	if c.options.MaxItems > 0 && len(ids) == c.options.MaxItems {
		want = want[:min(len(got), len(want))]
		if c.selector == newestByDefault || c.fault == "unstable sort" { // neither has a first row
			want = got
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids) || slices.ContainsFunc(ids, isExcluded) || !slices.Equal(got, want) ||
		c.options.MaxItems > 0 && len(ids) > c.options.MaxItems {
		return fmt.Errorf("got %v, want %v", ids, want)
	}
	return nil
}

// isWellBehaved reports whether the list is constant, the API truthful, and its end distinct from an error.
func (c *listCase) isWellBehaved() bool {
	hasClearEnd := c.pastEnd == "" || c.selector > byOffset || c.next != "" && c.next != "header.X-Next-Page" || c.hasMoreFlag || c.total == "true"
	return len(c.changed) == 0 && c.fault == "" && c.total != "too high" && c.total != "capped" && hasClearEnd && c.paging != "none"
}

var errorKinds = []string{"Describe the paging", "reports an error", "has no list", "its total is", "its total went", "requested again", "id twice", "equal item",
	"same page again", "uneven lengths", "fewer items", "before its first page", "does not advance", paginator.ErrPageFailed.Error()}

func classifyError(err error) string {
	if i := slices.IndexFunc(errorKinds, func(kind string) bool { return strings.Contains(err.Error(), kind) }); i >= 0 {
		return "error: " + errorKinds[i]
	}
	return "error: " + err.Error()
}

func TestEveryRowOnceOrAnError(t *testing.T) {
	apis, counts := map[string]pagination.API{}, map[string]int{}
	for _, s := range styles {
		index, err := compiletest.Index(s.writeContract())
		if err != nil {
			t.Fatal(s.name, err)
		}
		apis[s.name] = pagination.API{Index: index, URL: "https://api.example"}
	}
	for seed := range *caseCount {
		c := generateCase(seed)
		ids, err := c.readAll(apis[c.name])
		outcome := "complete"
		if rule, notJSON := value.ParseJSON([]byte(c.paging)); notJSON == nil && err != nil && strings.Contains(err.Error(), "Describe the paging") {
			c, outcome = generateCase(seed), "complete with the paging option"
			c.options.Paging, _ = contract.ParsePaging(rule)
			ids, err = c.readAll(apis[c.name])
		}
		var failure error
		if err == nil {
			failure = c.checkRows(ids)
		} else {
			outcome = classifyError(err)
			if c.isWellBehaved() {
				failure = errors.Join(errors.New("a needless error"), err)
			}
		}
		counts[outcome]++
		if c.isWellBehaved() {
			counts["well-behaved lists"]++
		}
		if failure != nil {
			t.Errorf("seed %d, %s, total %q, fault %q, past the end %q, has_more %v, ids %v, sizes %d and %d, %d rows, changed %v, query %s%s, max %d: %v", seed, c.name, c.total,
				c.fault, c.pastEnd, c.hasMoreFlag, c.hasIDs, c.defaultSize, c.maxSize, len(c.rows), slices.Sorted(maps.Keys(c.changed)), c.options.RawQuery, c.options.Query, c.options.MaxItems, failure)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[outcome], outcome)
	}
}
