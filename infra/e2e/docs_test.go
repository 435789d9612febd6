package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
)

func manual(t *testing.T) map[string]string {
	names, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	pages := map[string]string{}
	for _, name := range append(names, "../../README.md", "../../CHANGELOG.md") {
		pages[name] = strings.ReplaceAll(readFile(t, name), "\r\n", "\n")
	}
	return pages
}

// block is a fenced block, with the JSON block that follows it directly, if one does.
var block = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n(?:\n```json\n(.*?)^```\n)?")

const walkthrough = "../../docs/walkthrough.md"

// fitsShown reports whether a text is what the manual shows, in which "…" stands for anything.
func fitsShown(text, shown string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), "…", ".*")
	return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(text)
}

// Every program in the manual is run, each page's on its own data. It must give the answer that follows it.
// Without one it must succeed, unless its last line is a comment with the start of its error.
func TestTheManualsPrograms(t *testing.T) {
	uploads := startSite(t, "testdata/uploads.yaml", "API_URL="+startRecorder(t, nil).url)
	failure, ran := regexp.MustCompile(`\n// (\w+Error: [^:\n]*).*\n$`), 0
	for name, page := range manual(t) {
		example := sync.OnceValue(func() *site { return startSite(t, "") })
		for _, found := range block.FindAllStringSubmatch(page, -1) {
			language, code, answer := found[1], found[2], found[3]
			if language == "json" && !json.Valid([]byte(code)) || answer != "" && !json.Valid([]byte(answer)) {
				t.Errorf("%s: this is not JSON:\n%s", name, found[0])
			}
			if language != "js" && language != "ts" || name == walkthrough {
				continue
			}
			s := uploads
			if !strings.Contains(code, "/uploads") {
				s = example()
			}
			o := s.agent(t, s.Key).run(code)
			ran++
			if answer != "" {
				if !fitsShown(o.text, answer) {
					t.Errorf("%s: %s\ngave %s", name, code, o.text)
				}
			} else if want := failure.FindStringSubmatch(code); (want != nil) != (o.Error != nil) || want != nil && !strings.HasPrefix(o.Error.Message, want[1]) {
				t.Errorf("%s: %s\ngave %s", name, code, o.text)
			}
		}
	}
	if ran < 10 {
		t.Errorf("found only %d programs", ran)
	}
}

func TestTheWalkthroughsProgramsOnGitea(t *testing.T) {
	gitea := realtest.StartGitea(t)
	s := startAsAdvised(t, gitea.API)
	var programs []string
	page := manual(t)[walkthrough]
	for _, found := range block.FindAllStringSubmatch(page, -1) {
		if found[1] == "js" {
			programs = append(programs, found[2])
		}
	}
	if len(programs) != 2 {
		t.Fatalf("found %d programs, and want one that seeds and one that tidies", len(programs))
	}
	finish := func(a agent, o outcome) outcome {
		for o.code() == "too_many_calls" || o.code() == "timeout" {
			o = a.call(client.Arguments{Resume: o.Resume})
		}
		return o
	}
	owner := s.agent(t, s.Key)
	if o := finish(owner, owner.run(programs[0])); o.Error != nil {
		t.Fatal(o.text)
	}

	supervised := s.agent(t, s.supervisedKey(t, 0))
	applyPlan := func(arguments client.Arguments, expectedWriteCount int) outcome {
		t.Helper()
		preview := supervised.call(arguments)
		if preview.Plan == nil || preview.Plan.Count != expectedWriteCount || !preview.Plan.Complete {
			t.Fatalf("the preview gave %s", preview.text)
		}
		if r := s.send(t, s.Approver, "POST", "/approvals/"+path.Base(preview.Approve), `{"decision": "approve"}`); r.status != 200 {
			t.Fatalf("approving gave %+v", r)
		}
		done := finish(supervised, supervised.call(client.Arguments{Resume: preview.Resume}))
		if done.Error != nil || !strings.Contains(page, "Result     "+string(done.Result)) {
			t.Errorf("the page does not show the result of %s", done.text)
		}
		return done
	}
	done := applyPlan(client.Arguments{Code: programs[1], Preview: true}, 120)
	serverHas(t, gitea.API, "/repos/"+realtest.GiteaAdmin+"/shop", `"open_issues_count":60`)
	serverHas(t, gitea.API, "/repos/"+realtest.GiteaAdmin+"/shop/issues/1", `"state":"closed"`, `"comments":1`)

	applyPlan(client.Arguments{Undo: done.Undo}, 60)
	serverHas(t, gitea.API, "/repos/"+realtest.GiteaAdmin+"/shop", `"open_issues_count":120`)
	serverHas(t, gitea.API, "/repos/"+realtest.GiteaAdmin+"/shop/issues/1", `"state":"open"`, `"comments":1`)
}

func TestTheReadmesPlanIsWhatItsProgramPreviews(t *testing.T) {
	page := manual(t)["../../README.md"]
	program := regexp.MustCompile("(?s)```js\n(.*?)```").FindStringSubmatch(page)[1]
	s := startSite(t, "")
	preview := s.agent(t, s.Key).call(client.Arguments{Code: program, Preview: true})
	if preview.Plan == nil || preview.Plan.Count != 1 {
		t.Fatalf("the preview gave %s", preview.text)
	}
	write := preview.Plan.Writes[0]
	if !strings.Contains(page, `"`+write.Name+`"`) || string(write.Changes) != `{"archived":{"from":false,"to":true}}` {
		t.Errorf("the README does not show the plan of %s", preview.text)
	}
}

func TestTheReadmesSearchIsWhatSearchAnswers(t *testing.T) {
	shown := regexp.MustCompile("(?s)`search\\(\\{query: \"(.*?)\"\\}\\)`.*?```\n(.*?)```").FindStringSubmatch(manual(t)["../../README.md"])
	s := startSite(t, "")
	got := s.agent(t, s.Key).search(client.Query{Query: shown[1]})
	for piece := range strings.SplitSeq(shown[2], "…") {
		var found bool
		if _, got, found = strings.Cut(got, strings.TrimSpace(piece)); !found {
			t.Fatalf("the answer lacks %q", piece)
		}
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	for _, found := range heading.FindAllStringSubmatch(block.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	pages := manual(t)
	for name, page := range pages {
		for _, found := range link.FindAllStringSubmatch(block.ReplaceAllString(page, ""), -1) {
			target, anchor := filepath.Join(filepath.Dir(name), cmp.Or(found[1], filepath.Base(name))), found[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s: %s has no heading for #%s", name, target, anchor)
			}
		}
		if file := strings.TrimPrefix(name, "../../"); strings.HasPrefix(file, "docs/") && !strings.Contains(pages["../../README.md"], "("+file+")") {
			t.Errorf("the README does not list %s", file)
		}
	}
}
