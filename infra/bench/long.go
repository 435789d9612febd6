package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/codemode-lambda/codemode/shared/execute"
)

// step is one call of execute.
type step struct {
	execute.Answer
	ms float64
}

// steps makes a call, and resumes its run until it ends or shows a plan.
func (s *subject) steps(arguments string) (steps []step, err error) {
	for {
		startTime := time.Now()
		text, err := s.callWith("execute", arguments)
		next := step{ms: since(startTime)}
		if json.Unmarshal([]byte(text), &next.Answer) != nil || next.Error != nil && next.Resume == "" {
			return nil, err
		}
		steps = append(steps, next)
		if next.Resume == "" || next.Plan != nil {
			return steps, nil
		}
		arguments = fmt.Sprintf(`{"resume":%q}`, next.Resume)
	}
}

func total(steps []step) (ms float64) {
	for _, s := range steps {
		ms += s.ms
	}
	return ms
}

// timeLongRuns prints what pausing, previewing and approving cost, at a usual size and at the limit.
func (b *bench) timeLongRuns() error {
	s, err := b.startRemote()
	if err != nil {
		return err
	}
	defer s.stop()
	var table [2][]string
	for column, n := range []int{500, 5000} {
		if table[column], err = b.longRuns(s, n); err != nil {
			return err
		}
	}
	fmt.Println("| | 500 requests | 5,000 requests |\n|---|---|---|")
	for row, name := range []string{
		"Reads: the first step", "Reads: the last step, with its replay", "Reads: written to the bucket and the table",
		"Writes: the preview", "Writes: the approver's view of the plan", "Writes: applying it, for each step", "Writes: written to the bucket and the table",
	} {
		fmt.Printf("| %s | %s | %s |\n", name, table[0][row], table[1][row])
	}
	return nil
}

func (b *bench) longRuns(s *subject, n int) (cells []string, err error) {
	program := func(call string) string {
		return fmt.Sprintf(`{"code":"for (let i = 0; i < %d; i += 50) await Promise.all(Array.from({length: 50}, (_, j) => request(%s)))"}`, n, call)
	}
	ms := func(ms float64) string { return fmt.Sprintf("%.0f ms", ms) }
	written := func() string { return fmt.Sprintf("%d KB", b.written.Swap(0)/1000) }
	s.key = b.keys[0]
	written()
	reads, err := s.steps(program(`{path: '/bench/items/' + (i + j)}`))
	if err != nil {
		return nil, err
	}
	cells = append(cells, ms(reads[0].ms), ms(reads[len(reads)-1].ms), written())

	s.key = b.supervised
	preview, err := s.steps(program(`{method: 'POST', path: '/bench/items', body: {title: 'Item ' + (i + j)}}`))
	if err != nil {
		return nil, err
	}
	plan, err := url.Parse(preview[0].Approve)
	if err != nil {
		return nil, err
	}
	s.key = b.approver
	startTime := time.Now()
	_, err = s.send(http.MethodGet, plan.Path, "")
	view := since(startTime)
	if _, failure := s.send(http.MethodPost, plan.Path, `{"decision":"approve"}`); cmp.Or(err, failure) != nil {
		return nil, cmp.Or(err, failure)
	}
	s.key = b.supervised
	writes, err := s.steps(fmt.Sprintf(`{"resume":%q}`, preview[0].Resume))
	if err != nil {
		return nil, err
	}
	return append(cells, ms(preview[0].ms), ms(view), ms(total(writes)/float64(len(writes))), written()), nil
}
