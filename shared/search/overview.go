package search

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

// groupsNamePattern matches the name of an API's list of groups, with the count to skip: "#groups", "#billing:groups+40".
var groupsNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#(?:([^:]+):)?groups(?:\+(\d{1,9}))?$`) })

func parseGroupsName(name string) (api string, skip int, ok bool) {
	match := groupsNamePattern().FindStringSubmatch(name)
	if match == nil {
		return "", 0, false
	}
	skip, _ = strconv.Atoi(match[2])
	return match[1], skip, true
}

// group is one that the caller may call something in.
type group struct {
	contract.Group
	operationCount int
}

func (g group) String() string {
	return words.CollapseLines(text.Truncate(g.Name, 100)) + " (" + strconv.Itoa(g.operationCount) + ")"
}

func (v view) listGroups() (groups []group, operationCount int) {
	groups = make([]group, max(len(v.Index.Info().Groups), 1))
	for i, g := range v.Index.Info().Groups {
		groups[i].Group = g
	}
	for id := range contract.OperationID(v.Index.Len()) {
		if v.isAllowed(id) {
			groups[v.table.Group(id)].operationCount++
			operationCount++
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return g.operationCount == 0 }), operationCount
}

// formatOverview says what the API is, and lists its groups after the first skip.
func (v view) formatOverview(skip int) string {
	groups, operationCount := v.listGroups()
	groups = groups[min(skip, len(groups)):]
	out := v.formatTitle() + "\n"
	if description := v.formatDescription(600); description != "" && skip == 0 {
		out += "  " + description
	}
	out += v.formatWorkspace()
	if operationCount == 0 {
		return out + "Your credential may call none of its operations here.\n"
	}
	out += "You may call " + strconv.Itoa(operationCount) + " operations. Search for a task, or for a group's name:\n"

	remainingBytes := MaxAnswerBytes - len(out) - len(v.formatMoreGroups(1e6, 1e6)) - len(truncationHint)
	spareBytes := remainingBytes
	for _, g := range groups {
		spareBytes -= len(g.String()) + len("  \n")
	}
	for i, g := range groups {
		line := "  " + g.String()
		if byteBudget := min(spareBytes/len(groups)-len("  "), 100); byteBudget >= 30 && g.Description != "" {
			line += "  " + words.ExtractSentence(g.Description, byteBudget)
		}
		remainingBytes -= len(line) + 1
		if remainingBytes < 0 {
			return out + "  " + v.formatMoreGroups(len(groups)-i, skip+i) + "\n" + truncationHint
		}
		out += line + "\n"
	}
	return out
}

func (v view) formatMoreGroups(count, skip int) string {
	name := "#groups"
	if v.Name != "" {
		name = "#" + v.Name + ":groups"
	}
	if skip > 0 {
		name += "+" + strconv.Itoa(skip)
	}
	return "…" + strconv.Itoa(count) + " more in " + name
}

// formatGroupHint gives one line for a query that found little: the largest groups of a single API, or else the APIs.
func (c catalog) formatGroupHint() string {
	if len(c) > 1 {
		return "APIs: " + c.formatAPINames() + ". Pass one as api, with no query, to see its groups.\n"
	}
	groups, _ := c[0].listGroups()
	return c[0].formatLargestGroups(groups, 700)
}

// formatLargestGroups lists groups by size on one line, until the list exceeds byteBudget.
func (v view) formatLargestGroups(groups []group, byteBudget int) string {
	if len(groups) == 0 {
		return ""
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.operationCount, a.operationCount) })
	var names []string
	for i, size := 0, 0; i < len(groups); i++ {
		if size > byteBudget {
			names = append(names, v.formatMoreGroups(len(groups)-i, 0))
			break
		}
		names = append(names, groups[i].String())
		size += len(names[i]) + len(", ")
	}
	return "Groups: " + strings.Join(names, ", ") + "\n"
}

// describeGroups lists the groups of the named API after the first skip.
func (c catalog) describeGroups(api string, skip int) (string, error) {
	selected, err := c.selectAPI(api)
	switch {
	case err != nil:
		return "", err
	case len(selected) > 1:
		return selected.formatOverview(), nil
	default:
		return selected[0].formatOverview(skip), nil
	}
}

// formatOverview describes a single API in full, or gives each of several an equal share of the answer.
func (c catalog) formatOverview() string {
	if len(c) == 1 {
		return c[0].formatOverview(0)
	}
	out := "You may use " + strconv.Itoa(len(c)) + " APIs. A query searches all of them. Pass api to search one, or with no query to see its groups.\n"
	byteBudget := (MaxAnswerBytes - len(out)) / len(c)
	if byteBudget < minSummaryBytes {
		return out + "APIs: " + text.Truncate(strings.Join(c.names(), ", "), MaxAnswerBytes-2*len(out)) + "\n"
	}
	for _, v := range c {
		out += v.summarize(byteBudget)
	}
	return out
}

// minSummaryBytes is the smallest share of an overview in which an API is described, and not only named.
const minSummaryBytes = 160

// summarize describes the API in at most byteBudget bytes. It omits the lines that do not fit.
func (v view) summarize(byteBudget int) string {
	groups, operationCount := v.listGroups()
	out := text.Truncate(v.formatTitle(), byteBudget/2) + "  (you may call " + strconv.Itoa(operationCount) + " operations)\n"
	for _, line := range []string{v.formatDescription(min(byteBudget/4, 300)), v.formatWorkspace(), v.formatLargestGroups(groups, min(byteBudget/4, 300))} {
		if line != "" && len(out)+len("  ")+len(line) <= byteBudget {
			out += "  " + line
		}
	}
	return out
}

// formatTitle gives "API: Billing 2", or "API billing: Billing 2" for a named API.
func (v view) formatTitle() string {
	info := v.Index.Info()
	return strings.TrimSpace("API "+v.Name) + ": " + text.Truncate(words.ExtractProse(info.Title+" "+info.Version, 200), 200)
}

// formatDescription gives the API's description as a line of about maxBytes, or "" if it has none.
func (v view) formatDescription(maxBytes int) string {
	description := text.Truncate(words.ExtractProse(cmp.Or(v.Description, v.Index.Info().Description), maxBytes), maxBytes)
	if description == "" {
		return ""
	}
	return description + "\n"
}
