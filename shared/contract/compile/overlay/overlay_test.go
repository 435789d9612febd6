package overlay

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
)

func parseTree(t testing.TB, source string) *yaml.Node {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

const sampleContract = `
paths:
  /users/{id}:
    get: {id: getUser, x-beta: true, x-team: a, rank: 1, parameters: [{id: page, in: query}, {id: key, in: header, x-beta: true}], responses: {200: {id: ok}}}
    put: {id: putUser, x-beta: false, x-team: b, rank: 2.0}
  /admin/a.b:
    get: {id: "get]Admin"}`

func TestTargetsSelectTheExpectedNodes(t *testing.T) {
	for target, expected := range map[string]string{
		`$.paths['/users/{id}'].get`:                             "getUser",
		`$.paths.*['get','get']`:                                 "getUser get]Admin",
		`$.paths.*[?@['x-beta'] == true]`:                        "getUser",
		`$.paths.*[?@['x-team'] != 'a']`:                         "get]Admin putUser",
		`$.paths.*[?@.rank == 2]`:                                "putUser",
		`$..parameters[?(@.in == 'header')]`:                     "key",
		`$.paths[?match(@~, '/admin/.*')].get`:                   "get]Admin",
		`$.paths.*[?@~ == 'put' || @.id == '@~']`:                "putUser",
		`$.paths.*[?!search(@.id, '^get')]`:                      "putUser",
		`$.paths./users/{id}.get`:                                "getUser",
		`paths./users/{id}.get.responses.200`:                    "ok",
		`$.paths./users/{id}.get.parameters[?(@.in == 'query')]`: "page",
		`$.paths.*.*[?(@.x-beta == true)]`:                       "getUser",
		`$.paths.*.*[?(@.x-team != 'a')]`:                        "putUser",
		`$.paths.*.*[?(@.x-team && !@.parameters[0].id)]`:        "putUser",
		`$..[?(@.x-beta == true)]`:                               "getUser key",
		`$.paths['/admin/a.b'].*[?(@.id =~ /\]A.min$|\/'/)]`:     "get]Admin",
	} {
		matches, err := NewDocument(parseTree(t, sampleContract)).selectNodes(target)
		var ids []string
		for _, found := range matches {
			ids = append(ids, found.node.Content[1].Value)
		}
		slices.Sort(ids)
		if got := strings.Join(ids, " "); err != nil || got != expected {
			t.Errorf("%s selected %q, %v; expected %q", target, got, err, expected)
		}
	}
}

func TestEachActionSeesThePreviousOnes(t *testing.T) {
	root := parseTree(t, `{a: {list: [1, 2, 3], text: old, nested: {keep: 1}}, b: {}, c: 1}`)
	document := NewDocument(root)
	for _, action := range []Action{
		{Target: "$.a", Update: parseTree(t, `{list: [4], text: 5, nested: {added: true}}`)},
		{Target: "$.a.list", Update: parseTree(t, `6`)},
		{Target: "$.a.list[?@ < 3 || @ == 6]", Remove: true},
		{Target: "$.a[?@.added == true].keep", Remove: true},
		{Target: "$.b", Copy: "$.a"},
		{Target: "$.b.list[?@ == 4]", Update: parseTree(t, `four`)},
		{Target: "$.c~", Update: parseTree(t, `d`)},
		{Target: "$.d", Copy: "$.b.list[?@ == 'four']"},
	} {
		if _, err := document.Apply(action); err != nil {
			t.Fatal(err)
		}
	}
	expected := parseTree(t, `{a: {list: [3, 4], text: 5, nested: {added: true}}, b: {list: [3, four], text: 5, nested: {added: true}}, d: four}`)
	if diff := cmp.Diff(NewDocument(expected).convertNode(expected), NewDocument(root).convertNode(root)); diff != "" {
		t.Error(diff)
	}
}

func TestInvalidActionsAreErrors(t *testing.T) {
	for expected, action := range map[string]Action{
		"target $.x matches nothing":     {Target: "$.x", Remove: true},
		"target $.a[ is not a JSONPath":  {Target: "$.a[", Remove: true},
		"cannot be removed":              {Target: "$", Remove: true},
		"copy $.x matches nothing":       {Target: "$.a", Copy: "$.x"},
		"copy $.* matches 2 nodes":       {Target: "$.a", Copy: "$.*"},
		"selects both object and scalar": {Target: "$['a','c']", Update: parseTree(t, "{}")},
		`key "b": target is scalar`:      {Target: "$.a", Update: parseTree(t, "{b: []}")},
	} {
		if _, err := NewDocument(parseTree(t, "{a: {b: 1}, c: 2}")).Apply(action); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func FuzzRemovedTargetIsGone(f *testing.F) {
	f.Add(`$.paths./users/{id}.*[?(@.x-team != 'a' && @.id =~ /User/)]~`)
	f.Add(`$..[?@~ == 'get']`)
	f.Fuzz(func(t *testing.T, target string) {
		root := parseTree(t, sampleContract)
		document := NewDocument(root)
		before := document.convertNode(root)
		_, err := document.Apply(Action{Target: target, Remove: true})
		after := document.convertNode(root)
		if !cmp.Equal(after, NewDocument(root).convertNode(root)) || err == nil && cmp.Equal(before, after) {
			t.Errorf("%s left %v, %v", target, after, err)
		}
	})
}
