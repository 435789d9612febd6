package sample

import (
	"regexp/syntax"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// matching returns a short text that matches a pattern, and is of an allowed length if repeating more makes it so.
func (g *Generator) matching(pattern string, length contract.Range) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "x"
	}
	var text strings.Builder
	minCount := min(max(length.Min, 1), maxTextBytes)
	// Each try may choose other alternatives, and so fall short again.
	for try, spare := 0, 0; try < 8 && text.Len() < minCount; try++ {
		text.Reset()
		g.write(&text, tree, new(spare))
		spare += minCount - text.Len()
	}
	return text.String()
}

// write adds a match of one part of a pattern. It spends spare on repeats beyond those that are needed.
func (g *Generator) write(text *strings.Builder, part *syntax.Regexp, spare *int) {
	repeat := func(minCount, maxCount int) {
		for count := 0; text.Len() < maxTextBytes && (count < minCount || *spare > 0 && count != maxCount); count++ {
			if count >= minCount {
				*spare--
			}
			g.write(text, part.Sub[0], spare)
		}
	}
	switch part.Op {
	case syntax.OpLiteral:
		text.WriteString(string(part.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteByte('x')
	case syntax.OpCharClass:
		text.WriteRune(selectSimplestRune(part.Rune))
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range part.Sub {
			g.write(text, sub, spare)
		}
	case syntax.OpAlternate:
		g.write(text, part.Sub[g.pick(len(part.Sub))], spare)
	case syntax.OpStar:
		repeat(0, -1)
	case syntax.OpPlus:
		repeat(1, -1)
	case syntax.OpQuest:
		repeat(0, 1)
	case syntax.OpRepeat:
		repeat(part.Min, part.Max)
	}
}

// selectSimplestRune picks a character that is safe in a path, if a class has one. The class is pairs of first and last.
func selectSimplestRune(class []rune) rune {
	for _, r := range "xaA10_-" {
		for i := 0; i < len(class); i += 2 {
			if class[i] <= r && r <= class[i+1] {
				return r
			}
		}
	}
	if len(class) == 0 {
		return 'x'
	}
	return class[len(class)-1]
}
