package project

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/policy"
	rules "github.com/codemode-lambda/codemode/shared/policy/compile"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

const (
	exampleRule = `{name: large-refunds, operations: ["POST /refunds"], when: request.body.amount > 500, effect: approve}`
	maxRules    = 200
	maxOver     = 1_000_000
)

var (
	ruleKeys      = []string{"name", "operations", "when", "over", "effect", "approvers"}
	validRuleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
)

// Rule is a rule of codemode.yaml, with its source.
type Rule struct {
	policy.Rule
	When     string
	whenLine int
	patterns []pattern
}

// pattern is one item of a rule's operations.
type pattern struct {
	*rules.Pattern
	node *yaml.Node
}

// String returns the rule's line in the lock file.
func (r *Rule) String() string {
	line := "rule " + r.Name + "  " + string(r.Effect)
	if r.Over > 0 {
		line += " over=" + strconv.Itoa(r.Over)
	}
	if len(r.Approvers) > 0 {
		line += " approvers=" + joinWords(sortUnique(r.Approvers), ",")
	}
	if r.When != "" {
		line += " when=" + strconv.Quote(r.When)
	}
	return line
}

func (r *configReader) readRules(node *yaml.Node) (list []*Rule) {
	lineByName := map[string]int{}
	for index, item := range r.readList(node, "rules", "["+exampleRule+"]") {
		if index == maxRules {
			r.reportf(item, "there are more than %d rules; join some with * or ||", maxRules)
			break
		}
		rule := r.readRule(item)
		if line, exists := lineByName[strings.ToLower(rule.Name)]; exists && rule.Name != "" {
			r.reportf(item, "the rule on line %d is also named %s; rename one", line, rule.Name)
		}
		lineByName[strings.ToLower(rule.Name)], list = item.Line, append(list, rule)
	}
	return list
}

func (r *configReader) readRule(node *yaml.Node) *Rule {
	rule, problemCount := &Rule{}, len(r.problems)
	members := r.readMapping(node, "a rule", ruleKeys, exampleRule)
	if len(r.problems) > problemCount {
		return rule
	}
	for _, key := range ruleKeys {
		// An empty when, over or approvers is an unfinished rule, and must not be read as none.
		switch member, isRequired := members[key], key == "name" || key == "operations" || key == "effect"; {
		case member == nil && isRequired:
			r.reportf(node, "a rule has no %s; a whole one is %s", key, exampleRule)
		case member != nil && (isNull(member) || strings.TrimSpace(member.Value) == "" && len(member.Content) == 0):
			r.reportf(member, "a rule's %s is empty; fill it in, and quote it if it starts with ! or #", key)
		}
	}
	if len(r.problems) > problemCount {
		return rule
	}
	rule.Name = r.readString(members["name"], "a rule's name")
	if !validRuleName.MatchString(rule.Name) {
		r.reportf(members["name"], "%.80q is not a valid name for a rule; use up to 64 ASCII letters, digits, -, _ and .", rule.Name)
	}
	subject := fmt.Sprintf("the rule %.64s: ", rule.Name)
	rule.patterns = r.readPatterns(members["operations"], subject)
	rule.Effect = r.readEffect(members["effect"], subject)
	rule.Over = r.readOver(members["over"], subject)
	rule.Approvers = r.readApprovers(members["approvers"], subject, rule.Effect)
	r.readCondition(members["when"], subject, rule)
	return rule
}

func (r *configReader) readPatterns(node *yaml.Node, subject string) (patterns []pattern) {
	for _, item := range r.readList(node, subject+"operations", `["POST /refunds"]`) {
		parsed, err := rules.ParsePattern(item.Value)
		if err != nil {
			r.reportf(item, "%sthe operation %.100q %v", subject, item.Value, err)
		}
		patterns = append(patterns, pattern{parsed, item})
	}
	return patterns
}

func (r *configReader) readEffect(node *yaml.Node, subject string) policy.Effect {
	effect := policy.Effect(strings.ToLower(strings.TrimSpace(node.Value)))
	if effect != policy.Approve && effect != policy.Deny {
		r.reportf(node, "%seffect is %.40q, and must be approve or deny; rules only restrict", subject, node.Value)
	}
	return effect
}

func (r *configReader) readOver(node *yaml.Node, subject string) int {
	if node == nil {
		return 0
	}
	over, err := strconv.Atoi(node.Value)
	if err != nil || over < 0 || over > maxOver || strconv.Itoa(over) != node.Value {
		r.reportf(node, "%sover is %.40q, and must be a number of calls for each hour from 0 to %d, in plain digits", subject, node.Value, maxOver)
	}
	return over
}

func (r *configReader) readApprovers(node *yaml.Node, subject string, effect policy.Effect) (groups []string) {
	if node != nil && effect == policy.Deny {
		r.reportf(node, "%snobody can approve what a rule denies; remove approvers, or set effect: approve", subject)
	}
	for _, item := range r.readList(node, subject+"approvers", "[finance]") {
		if item.Kind != yaml.ScalarNode || isNull(item) || item.Value == "" || item.Value != strings.TrimSpace(item.Value) {
			r.reportf(item, "%s%s", subject, "each item of approvers must be the name of a group, without spaces around it")
		}
		groups = append(groups, item.Value)
	}
	return groups
}

func (r *configReader) readCondition(node *yaml.Node, subject string, rule *Rule) {
	if node == nil {
		return
	}
	if node.Kind != yaml.ScalarNode || r.hasTag(node) {
		r.reportf(node, "%swhen must be a string; quote it, since YAML reads !, [ and { at its start as its own syntax", subject)
		return
	}
	rule.When, rule.whenLine = strings.TrimSpace(node.Value), node.Line
	var err error
	if rule.Condition, err = rules.Condition(rule.When); err != nil {
		r.reportf(node, "%swhen: %v", subject, err)
	}
}

var lineBreak = regexp.MustCompile("\r\n|[\r\n]")

// hasTag reports whether a node starts with "!". YAML drops that from `when: ! allowed`, which would invert the condition,
// and the node keeps no trace of it.
func (r *configReader) hasTag(node *yaml.Node) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), r.source) // ParseDocument has decoded it
	lines := lineBreak.Split(string(text), -1)
	line := []rune(lines[min(max(node.Line, 1), len(lines))-1])
	return node.Style&yaml.TaggedStyle != 0 || node.Column >= 1 && node.Column <= len(line) && line[node.Column-1] == '!'
}

// listCoverage returns the project's rules as the compiler of one API needs them.
func (p *Project) listCoverage(api string) (coverage []compile.RuleCoverage) {
	for _, rule := range p.Rules {
		coverage = append(coverage, compile.RuleCoverage{Name: rule.Name, Approves: rule.Effect == policy.Approve, Covers: func(route contract.Route) bool {
			return slices.ContainsFunc(rule.patterns, func(p pattern) bool { return p.Matches(api, route) })
		}})
	}
	return coverage
}

// coveredOperation is an operation that a rule covers.
type coveredOperation struct {
	api API
	rules.Operation
}

func (b *Build) listCovered(isCovered func(*contract.Operation) bool) (covered []coveredOperation) {
	for i, result := range b.Results {
		for _, op := range result.Document.Operations {
			if isCovered(op) {
				covered = append(covered, coveredOperation{b.APIs[i], rules.Operation{Operation: op, Schemas: result.Document.Schemas}})
			}
		}
	}
	return covered
}

// checkRules reports each pattern that matches no operation, and each condition that names a field which its operations lack.
func (b *Build) checkRules() error {
	var problems []error
	for _, rule := range b.Rules {
		covered := b.listCovered(func(op *contract.Operation) bool { return slices.Contains(op.Rule.RuleNames, rule.Name) })
		for _, p := range rule.patterns {
			if !slices.ContainsFunc(covered, func(op coveredOperation) bool { return p.Matches(op.api.Name, op.Route) }) {
				problems = append(problems, fmt.Errorf("%s:%d: the rule %s: %.100q matches no operation that agents get; %s", b.File, p.node.Line, rule.Name, p.node.Value, b.suggestOperation(p.node.Value)))
			}
		}
		if rule.Condition == nil || covered == nil {
			continue
		}
		operations := make([]rules.Operation, len(covered))
		for i, op := range covered {
			operations[i] = op.Operation
		}
		if err := rules.CheckFields(rule.Condition, operations); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: the rule %s: when: %w", b.File, rule.whenLine, rule.Name, err))
		}
	}
	return errors.Join(problems...)
}

func (b *Build) suggestOperation(text string) string {
	var names []string
	for _, op := range b.listCovered(func(*contract.Operation) bool { return true }) {
		names = append(names, op.api.Qualify(op.Route), op.String())
	}
	if suggestion, isTypo := spelling.FindNearest(text, names); isTypo {
		return fmt.Sprintf("did you mean %q?", suggestion)
	}
	return "write it as the contract does, with {name} or * for a path value and without the base path"
}
