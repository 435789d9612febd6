package main

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed everyday.txtar
var everydayText []byte

// everyday is a call as an agent makes it: after a pause for thought, which freezes the function and ages its connections.
type everyday struct {
	workload
	depth    int // of requests that must follow one another, whose own time is taken off
	cold     bool
	subjects []*subject
	times    [][]float64
}

func everydayCalls() (calls []*everyday) {
	for _, file := range txtar.Parse(everydayText).Files {
		name, depth, _ := strings.Cut(file.Name, " / ")
		call := &everyday{name: name, code: string(file.Data), cold: name == "cold start"}
		call.depth, _ = strconv.Atoi(depth)
		calls = append(calls, call)
	}
	return append(calls, &everyday{name: "search", do: (*subject).search})
}

// compareEveryday prints the time that each server adds to the API's own, across the network.
func compareEveryday(starters []starter, apiURL string) error {
	requestTime, err := timeOfOneRequest(apiURL)
	if err != nil {
		return err
	}
	calls := slices.DeleteFunc(everydayCalls(), func(call *everyday) bool { return !strings.Contains(call.name, *only) })
	for _, call := range calls {
		call.times, call.subjects = make([][]float64, len(starters)), make([]*subject, len(starters))
		defer call.stop()
	}
	for round := -1; round < *rounds; round++ {
		time.Sleep(time.Duration(min(round+1, 1)) * *thinking)
		for _, call := range calls {
			times, err := call.once(starters)
			if err != nil {
				return fmt.Errorf("%s: %w", call.name, err)
			}
			for side := 0; round >= 0 && side < len(times); side++ {
				call.times[side] = append(call.times[side], times[side]-float64(call.depth)*requestTime)
			}
		}
	}
	fmt.Printf("One request to the API takes %.1f ms. Each server adds:\n\n%s\n", requestTime, tableHead)
	for _, call := range calls {
		report(call.name, "ms", call.times)
	}
	return nil
}

// once makes the call on each server.
func (c *everyday) once(starters []starter) (times []float64, err error) {
	var results []string
	for side, start := range starters {
		startTime := time.Now()
		if c.subjects[side] == nil {
			if c.subjects[side], err = start(); err != nil {
				return nil, err
			}
		}
		result, err := c.run(c.subjects[side])
		times, results = append(times, since(startTime)), append(results, result)
		if err != nil {
			return nil, err
		}
		time.Sleep(cleanUpTime)
	}
	if c.cold {
		c.stop()
	}
	return times, agree(results)
}

func (c *everyday) stop() {
	for side, s := range c.subjects {
		c.subjects[side] = nil
		if s != nil {
			s.stop()
		}
	}
}

// timeOfOneRequest is the least that a bare client on a warm connection sees, in milliseconds.
func timeOfOneRequest(apiURL string) (float64, error) {
	var times []float64
	for range 31 {
		startTime := time.Now()
		response, err := http.Get(apiURL + "/bench/items/1")
		if err != nil {
			return 0, err
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		times = append(times, since(startTime))
	}
	return slices.Min(times), nil
}
