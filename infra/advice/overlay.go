package advice

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

const emptyOverlay = `
overlay: 1.0.0
info: {title: Suggestions to review, version: "1"}
actions: []
`

// maxListed bounds the findings that the overlay's closing comment names for each concern.
const maxListed = 20

// WriteOverlay writes an overlay with an action for each fix. The actions of the current overlays come first, so that
// replacing them with the new one exposes nothing.
func WriteOverlay(out io.Writer, concerns []Concern, current ...string) error {
	overlay, err := joinOverlays(current)
	if err != nil {
		return err
	}
	actions := findActions(overlay)
	var open []string
	for _, concern := range concerns {
		added := actionsFor(concern)
		if len(added) > 0 {
			added[0].HeadComment = concern.Title + ".\n" + concern.Remedy
			actions.Style, actions.Content, overlay.Style = 0, append(actions.Content, added...), 0
		}
		open = append(open, unfixed(concern)...)
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(overlay); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	_, err = io.WriteString(out, strings.Join(open, ""))
	return err
}

// joinOverlays returns the first overlay with the actions of them all, or an empty one if there are no files.
func joinOverlays(files []string) (joined *yaml.Node, err error) {
	if len(files) == 0 {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(emptyOverlay), &document); err != nil {
			return nil, err
		}
		return document.Content[0], nil
	}
	for _, file := range files {
		overlay, err := compile.ReadOverlay(file)
		if err != nil {
			return nil, err
		}
		if joined == nil {
			joined = overlay
		} else {
			actions := findActions(joined)
			actions.Content = append(actions.Content, findActions(overlay).Content...)
		}
	}
	return joined, nil
}

// findActions returns the list of actions, which the compiler has checked.
func findActions(overlay *yaml.Node) (actions *yaml.Node) {
	for pair := range slices.Chunk(overlay.Content, 2) {
		if pair[0].Value == "actions" {
			actions = pair[1]
		}
	}
	return actions
}

// actionsFor gives one action to findings that share a target, such as a parameter of a path's several operations.
func actionsFor(concern Concern) (actions []*yaml.Node) {
	seen := map[string]bool{"": true}
	for _, f := range concern.Findings {
		if seen[f.Fix.Target] {
			continue
		}
		seen[f.Fix.Target] = true
		setting := &yaml.Node{Kind: yaml.ScalarNode, Value: f.Fix.Value[0]}
		if f.Fix.List {
			setting = &yaml.Node{Kind: yaml.SequenceNode}
			for _, item := range f.Fix.Value {
				setting.Content = append(setting.Content, plain(item))
			}
		}
		actions = append(actions, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
			plain("target"), plain(f.Fix.Target),
			plain("description"), plain(words.CollapseLines(f.Reason)),
			plain("update"), {Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{plain(f.Fix.Extension), setting}},
		}})
	}
	return actions
}

// plain is a string, which the encoder quotes where it could be read as anything else.
func plain(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

// unfixed returns comment lines for the findings that have no fix.
func unfixed(concern Concern) (lines []string) {
	findings := slices.DeleteFunc(slices.Clone(concern.Findings), func(f Finding) bool { return f.Fix.Target != "" })
	if len(findings) == 0 {
		return nil
	}
	lines = append(lines, fmt.Sprintf("\n# %s. No action is suggested, since it would be a guess.\n# %s\n", concern.Title, concern.Remedy))
	for _, f := range findings[:min(len(findings), maxListed)] {
		// A comment cannot escape what YAML forbids, as a string can.
		lines = append(lines, "#   "+strings.Map(printable, f.Route.String()+": "+f.Reason)+"\n")
	}
	if more := len(findings) - maxListed; more > 0 {
		lines = append(lines, "#   and "+text.FormatCount(more, "other")+", which check --all lists\n")
	}
	return lines
}

func printable(r rune) rune {
	if !unicode.IsPrint(r) {
		return ' '
	}
	return r
}
