package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/value"
)

// TestPrograms runs every .js and .ts file under testdata in a real worker. testdata/README.md has their format.
func TestPrograms(t *testing.T) {
	pool := newTestPool(t, testLimits())
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".js") && !strings.HasSuffix(path, ".ts") {
			return err
		}
		text, err := os.ReadFile("testdata/" + path)
		for _, program := range parsePrograms(string(text)) {
			t.Run(strings.TrimSuffix(path+"/"+program.name, "/"), func(t *testing.T) { program.check(t, pool) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

type program struct {
	name, code string
	wants      [][2]string
}

func parsePrograms(text string) (programs []*program) {
	directive := regexp.MustCompile(`^// (case|want|error|at|source|log|logs cut|result cut|note|calls|unsent|limit): ?(.*)`)
	current := &program{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		switch match := directive.FindStringSubmatch(line); {
		case match == nil:
			current.code += line
		case match[1] == "case":
			current = &program{name: match[2]}
			programs = append(programs, current)
		default:
			current.wants = append(current.wants, [2]string{match[1], match[2]})
		}
	}
	if programs == nil {
		return []*program{current}
	}
	return programs
}

func (p *program) all(directive string) (texts []string) {
	for _, want := range p.wants {
		if want[0] == directive {
			texts = append(texts, want[1])
		}
	}
	return texts
}

func (p *program) check(t *testing.T, pool *Pool) {
	timeout := 20 * time.Second
	if settings := p.all("limit"); settings != nil {
		limits := testLimits()
		for _, setting := range settings {
			name, text, _ := strings.Cut(setting, " ")
			n, _ := strconv.Atoi(text)
			if name == "MemoryBytes" {
				skipUnderRace(t)
			}
			if name == "Milliseconds" {
				timeout = time.Duration(n) * time.Millisecond
			} else {
				reflect.ValueOf(&limits).Elem().FieldByName(name).SetInt(int64(n))
			}
		}
		pool = newTestPool(t, limits)
		runFor(pool, 20*time.Second, "", nil) // so that a short time limit is not spent on starting a worker
	}
	api := &testAPI{}
	outcome := runFor(pool, timeout, p.code, api.handle)
	failure := cmp.Or(outcome.Failure, &Failure{})
	if (p.all("want") == nil) == (p.all("error") == nil) {
		t.Fatalf("the program needs either a want or an error; it gave %s", show(outcome))
	}
	for _, want := range p.wants {
		holds := true
		text := want[1]
		switch want[0] {
		case "want":
			holds = outcome.Failure == nil && sameJSON(outcome.Result, []byte(text))
		case "error":
			codes, message, _ := strings.Cut(text, " ")
			holds = outcome.Failure != nil && strings.Contains("|"+codes+"|", "|"+string(failure.Code)+"|") && strings.Contains(failure.Message, message)
		case "at":
			holds = strings.HasPrefix(strconv.Itoa(failure.Line)+":"+strconv.Itoa(failure.Column)+":", text+":")
		case "source":
			holds = failure.Source == text
		case "logs cut":
			holds = outcome.LogsCut == text
		case "result cut":
			holds = strings.Contains(outcome.ResultCut, text)
		case "note":
			holds = strings.Contains(strings.Join(outcome.Notes, "\n"), text)
		case "calls":
			holds = strconv.Itoa(int(api.calls.Load())) == text
		case "unsent":
			holds = strconv.Itoa(outcome.Unsent) == text
		}
		if !holds {
			t.Errorf("%s: %s\ngot %s after %d calls", want[0], want[1], show(outcome), api.calls.Load())
		}
	}
	if logs := p.all("log"); logs != nil && strings.Join(logs, "\n") != strings.Join(outcome.Logs, "\n") {
		t.Errorf("logged:\n%s\nwant:\n%s", strings.Join(outcome.Logs, "\n"), strings.Join(logs, "\n"))
	}
	if p.all("note") == nil && outcome.Notes != nil || p.all("result cut") == nil && outcome.ResultCut != "" {
		t.Errorf("an unexpected note or cut: %s", show(outcome))
	}
}

// sameJSON compares with key order and every digit, but not spacing or the spelling of escapes.
func sameJSON(got, want []byte) bool {
	a, errA := value.ParseJSON(got)
	b, errB := value.ParseJSON(want)
	return bytes.Equal(got, want) || errA == nil && errB == nil && a == b
}

func show(outcome Outcome) string {
	result := outcome.Result
	outcome.Result = nil
	rest, _ := json.Marshal(outcome)
	return string(result[:min(len(result), 4000)]) + " " + string(rest[:min(len(rest), 4000)])
}
