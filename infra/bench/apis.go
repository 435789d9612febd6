package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/infra/lambdatest"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

// timeManyAPIs compares a function of ten APIs, or of a hundred, with the function of one.
func (b *bench) timeManyAPIs(scale int) error {
	apiCount := 10 * scale
	binary, settings, err := b.buildManyAPIs(apiCount)
	if err != nil {
		return err
	}
	starters := []starter{
		func() (*subject, error) {
			s, err := b.startBinary(binary, slices.Concat(settings, b.localEnviron))
			if err == nil {
				s.prelude = "const request = (call) => globalThis.request({api: 'api0', ...call});"
			}
			return s, err
		},
		func() (*subject, error) { return b.start() },
	}
	times, _, err := measureCold(starters)
	if err != nil {
		return err
	}
	reportRatio(fmt.Sprintf("A cold start with %d APIs, and with one", apiCount), times[0], times[1], 1.1)
	if times, err = measure(workload{do: (*subject).search}, starters); err != nil {
		return err
	}
	const maxSearchMs = 5
	reportBudget("A search of them, and of one", median(times[0]), median(times[1]), "", fmt.Sprint(maxSearchMs, " ms"), median(times[0]) < maxSearchMs)
	return nil
}

// buildManyAPIs builds a function whose first API has -contract, the next ones -others, and the rest the example's.
func (b *bench) buildManyAPIs(apiCount int) (binary string, settings []string, err error) {
	files := append([]string{*contractFile}, strings.FieldsFunc(*otherContracts, func(r rune) bool { return r == ',' })...)
	var manifest bundle.Manifest
	var indexes [][]byte
	for i := range apiCount {
		file, name := exampleContract, fmt.Sprint("api", i)
		if i < len(files) {
			file = files[i]
		}
		if b.indexes[file] == nil {
			compiled, err := compile.File(compile.Source{Contract: file})
			if err != nil {
				return "", nil, err
			}
			b.indexes[file] = compiled.Index
		}
		manifest.APIs, indexes = append(manifest.APIs, bundle.Entry{Name: name, IndexBytes: len(b.indexes[file])}), append(indexes, b.indexes[file])
		settings = append(settings, config.APIPrefix(name)+"API_URL="+b.localAPIURL)
	}
	encoded, err := bundle.Encode(manifest, indexes)
	if err != nil {
		return "", nil, err
	}
	binary = fmt.Sprint(b.binary, apiCount)
	return binary, settings, lambdatest.BuildBundle(encoded, binary, "-trimpath")
}
