package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"

	"github.com/codemode-lambda/codemode/infra/project"
)

// The types below are the output of check --json.

type apiJSON struct {
	Name       string              `json:"name,omitzero"`
	Title      string              `json:"title"`
	Contract   string              `json:"contract"`
	Overlays   []string            `json:"overlays"`
	Operations []project.Operation `json:"operations"`
	Hidden     []findingJSON       `json:"hidden"`
	LeftOut    []findingJSON       `json:"left_out"`
	Notes      []noteJSON          `json:"notes"`
	Concerns   []concernJSON       `json:"concerns"`
}

type findingJSON struct {
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
}

type noteJSON struct {
	Text      string   `json:"text"`
	Locations []string `json:"locations"`
}

type concernJSON struct {
	Title    string        `json:"title"`
	Remedy   string        `json:"remedy"`
	Findings []findingJSON `json:"findings"`
}

func printReportsAsJSON(out io.Writer, reports []contractReport, lockDifferences []string) error {
	output := struct {
		APIs            []apiJSON `json:"apis"`
		LockDifferences []string  `json:"lock_differences"`
	}{LockDifferences: lockDifferences}
	for _, report := range reports {
		output.APIs = append(output.APIs, report.toJSON())
	}
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), output)
}

func (r contractReport) toJSON() apiJSON {
	api := apiJSON{
		Name: r.api.Name, Title: r.Document.Info.Title, Contract: r.api.Source.Contract, Overlays: r.api.Source.Overlays,
		Operations: r.api.DescribeOperations(r.Document),
	}
	for _, omission := range r.Omitted {
		finding := findingJSON{r.api.Qualify(omission.Route), omission.Reason}
		if omission.Intended {
			api.Hidden = append(api.Hidden, finding)
		} else {
			api.LeftOut = append(api.LeftOut, finding)
		}
	}
	for _, note := range r.Notes {
		api.Notes = append(api.Notes, noteJSON{note.Text, note.Locations})
	}
	for _, concern := range r.concerns {
		entry := concernJSON{Title: concern.Title, Remedy: concern.Remedy}
		for _, finding := range concern.Findings {
			entry.Findings = append(entry.Findings, findingJSON{r.api.Qualify(finding.Route), finding.Reason})
		}
		api.Concerns = append(api.Concerns, entry)
	}
	return api
}
