package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// compareBudgets times each feature beside its baseline, at its usual size and at ten times that.
func (b *bench) compareBudgets(listStarters func() []starter) error {
	listStarters = sync.OnceValue(listStarters) // it installs the peer
	parts := []struct {
		name string
		run  func(scale int) error
	}{
		{"plans", b.timePlans},
		{"hidden", b.timeHiddenFields},
		{"apis", b.timeManyAPIs},
		{"values", func(scale int) error { return timeEveryValue(listStarters(), scale) }},
		{"dev", timeDev},
	}
	fmt.Println("| Work | Measured | Baseline | Comparison | Budget |\n|---|---|---|---|---|")
	for _, part := range parts {
		for _, scale := range []int{1, 10} {
			if !strings.Contains(part.name, *only) {
				continue
			}
			if err := part.run(scale); err != nil {
				return fmt.Errorf("%s at %d times the size: %w", part.name, scale, err)
			}
		}
	}
	return nil
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// reportRatio prints a row whose budget is the largest ratio of measured to baseline. Samples are in milliseconds.
func reportRatio(name string, measured, baseline []float64, maxRatio float64) {
	ratio := median(measured) / median(baseline)
	reportBudget(name, median(measured), median(baseline), fmt.Sprintf("%.2fx", ratio), fmt.Sprintf("%gx", maxRatio), ratio <= maxRatio)
}

func reportBudget(name string, measuredMs, baselineMs float64, comparison, budget string, isMet bool) {
	if !isMet {
		budget += ", **missed**"
	}
	fmt.Printf("| %s | %.2f ms | %.2f ms | %s | %s |\n", name, measuredMs, baselineMs, comparison, budget)
}

// timeHiddenFields compares a page from which two fields of each item are removed with the same page unfiltered.
func (b *bench) timeHiddenFields(scale int) error {
	var starters []starter
	for _, path := range []string{"/bench/filtered", "/bench/items"} {
		starters = append(starters, func() (*subject, error) {
			s, err := b.start()
			if err == nil {
				s.prelude = fmt.Sprintf("const path = %q;", path)
			}
			return s, err
		})
	}
	times, err := measure(workload{code: fmt.Sprintf(`const items = await request({path, query: {page: 1, copies: %d}});
		if ('score' in items[0] !== (path === '/bench/items')) throw new Error('the wrong fields are hidden');
		return items.length;`, scale)}, starters)
	if err != nil {
		return err
	}
	filtered, plain := median(times[0]), median(times[1])
	reportBudget(fmt.Sprintf("A page of %d KB with hidden fields, and without", 600*scale), filtered, plain,
		fmt.Sprintf("%+.2f ms", filtered-plain), fmt.Sprintf("+%d ms", scale), filtered-plain <= float64(scale))
	return nil
}

// timeEveryValue compares programs that visit every value of a response or a body with the peer, if there is one.
func timeEveryValue(starters []starter, scale int) error {
	for _, w := range []workload{
		{name: fmt.Sprintf("for…in over %d pages", 5*scale), code: fmt.Sprintf(`let count = 0;
			const walk = (value) => { if (value && typeof value === 'object') for (const key in value) walk(value[key]); else count++; };
			for (let page = 1; page <= %d; page++) walk(await request({method: 'GET', path: '/bench/items', query: {page}}));
			return count;`, 5*scale)},
		{name: fmt.Sprintf("A body of %d union members", 10_000*scale), code: fmt.Sprintf(`
			const parts = Array.from({length: %d}, (_, size) => ({kind: 'file', size}));
			return (await request({method: 'POST', path: '/bench/items', body: {title: 'Large', parts}})).id;`, 10_000*scale)},
	} {
		times, err := measure(w, starters)
		if err != nil {
			return err
		}
		if len(times) == 1 {
			fmt.Printf("| %s | %.2f ms | | | |\n", w.name, median(times[0]))
		} else {
			reportRatio(w.name+", and the peer", times[0], times[1], 1)
		}
	}
	return nil
}
