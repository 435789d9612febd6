package main

import (
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed workloads.txtar
var workloadText []byte

// workload is something to time: a program, or with do anything else.
type workload struct {
	name  string
	code  string
	do    func(*subject) (result string, err error)
	alone bool // not for the peer
}

func (w workload) run(s *subject) (string, error) {
	if w.do != nil {
		return w.do(s)
	}
	return s.run(w.code)
}

func agree(results []string) error {
	if len(slices.Compact(results)) > 1 {
		return fmt.Errorf("the results differ: %.200q", results)
	}
	return nil
}

func programs() (all []workload) {
	for _, file := range txtar.Parse(workloadText).Files {
		name, alone := strings.CutSuffix(file.Name, "*")
		all = append(all, workload{name: name, code: string(file.Data), alone: alone})
	}
	return all
}

func (b *bench) workloads() []workload {
	turn := 0
	return append(programs(),
		workload{name: "program of 60 KB", code: "let n = 0;\n" + strings.Repeat("n += [1, 2].map((x) => x * 2).length;\n", 1600) + "return n;"},
		workload{name: "search", do: (*subject).search},
		workload{name: "direct API", alone: true, do: func(s *subject) (string, error) {
			body, err := s.send(http.MethodGet, b.basePath+"/bench/items/1", "")
			return string(body), err
		}},
		workload{name: "another key each run", alone: true, do: func(s *subject) (string, error) {
			turn++
			s.key = b.keys[turn%len(b.keys)]
			return s.run("return 1")
		}},
	)
}

const (
	warmUps, minRounds, maxRounds = 3, 5, 101
	timePerWorkload               = 2 * time.Second
	// cleanUpTime allows for what a server does after it has answered.
	cleanUpTime = 50 * time.Millisecond
)

// measure times a workload on warm servers, in turn, and gives each one's times in milliseconds.
func measure(w workload, starters []starter) ([][]float64, error) {
	var subjects []*subject
	for _, start := range starters {
		s, err := start()
		if err != nil {
			return nil, err
		}
		defer s.stop()
		subjects = append(subjects, s)
	}
	times, startTime := make([][]float64, len(subjects)), time.Now()
	for round := -warmUps; round < minRounds || round < maxRounds && time.Since(startTime) < timePerWorkload; round++ {
		var results []string
		for side, s := range subjects {
			start := time.Now()
			result, err := w.run(s)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
			if round >= 0 {
				times[side] = append(times[side], since(start))
			}
		}
		if err := agree(results); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// measureCold times each server from the start of its process to its answer to one request, and weighs it then.
func measureCold(starters []starter) (times, memory [][]float64, err error) {
	times, memory = make([][]float64, len(starters)), make([][]float64, len(starters))
	for range 11 {
		for side, start := range starters {
			startTime := time.Now()
			s, err := start()
			if err != nil {
				return nil, nil, err
			}
			_, err = s.run("return request({method: 'GET', path: '/bench/items/1'})")
			times[side] = append(times[side], since(startTime))
			memory[side] = append(memory[side], footprintOf(s.pid).totalMB)
			s.stop()
			if err != nil {
				return nil, nil, err
			}
		}
	}
	return times, memory, nil
}

func since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

const tableHead = "| Workload | codemode | Peer | Peer ÷ codemode |\n|---|---|---|---|"

// report prints the medians of codemode's samples and, if there are any, the peer's.
func report(name, unit string, samples [][]float64) {
	peer := "| |"
	if len(samples) > 1 {
		peer = fmt.Sprintf("%.1f %s | %.2fx |", median(samples[1]), unit, median(samples[1])/median(samples[0]))
	}
	fmt.Printf("| %s | %.1f %s | %s\n", name, median(samples[0]), unit, peer)
}
