package main

import (
	"fmt"

	"github.com/codemode-lambda/codemode/infra/advice"
)

// maxListedFindings is how many lines a concern gets, unless --all is given.
const maxListedFindings = 8

func (r contractReport) printConcerns(concerns []advice.Concern) {
	for _, concern := range concerns {
		fmt.Fprintf(r.out, "\n%s: %d\n  %s\n", concern.Title, len(concern.Findings), concern.Remedy)
		shown, similarCounts := concern.Findings, map[string]int{}
		if !r.all && len(shown) > maxListedFindings {
			// One of each reason says more than the first few.
			shown = nil
			for _, f := range concern.Findings {
				if similarCounts[f.Reason]++; similarCounts[f.Reason] == 1 && len(shown) < maxListedFindings {
					shown = append(shown, f)
				}
			}
		}
		left := len(concern.Findings)
		for _, f := range shown {
			line := f.Route.String() + ": " + f.Reason
			if similarCounts[f.Reason] > 1 {
				line += fmt.Sprintf(" (and %d more like it)", similarCounts[f.Reason]-1)
			}
			fmt.Fprintf(r.out, "    %s\n", printable(line))
			left -= max(similarCounts[f.Reason], 1)
		}
		if left > 0 {
			fmt.Fprintf(r.out, "    and %d more\n", left)
		}
	}
	if len(concerns) > 0 {
		fmt.Fprint(r.out, "\ncheck --all lists every case, and check --suggest prints an overlay to review.\n")
	}
}
