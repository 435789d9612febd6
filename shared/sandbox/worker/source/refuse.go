package source

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/dop251/goja/ast"
)

const fenceAdvice = "a Markdown fence (```) counts only around the whole program: send the code alone, and write a backtick inside a template literal as \\`"

// refusal finds what is valid JavaScript but cannot be what was meant, before any of the program runs.
func (p *Program) refusal(nodes []ast.Node) *SyntaxError {
	for _, node := range nodes {
		switch n := node.(type) {
		case *ast.NumberLiteral:
			if err := p.roundedLiteral(n); err != nil {
				return err
			}
		case *ast.TemplateLiteral: // three backticks in a row make one template the tag of the next
			if tag, ok := n.Tag.(*ast.TemplateLiteral); ok && (isEmpty(tag) || isEmpty(n)) {
				return &SyntaxError{fenceAdvice, p.textOffset(int(tag.CloseQuote) - 1)}
			}
		}
	}
	return nil
}

func isEmpty(template *ast.TemplateLiteral) bool { return template.CloseQuote == template.OpenQuote+1 }

// roundedLiteral refuses an integer that is too long for a Number. It may be an id, whose digits all
// count, or a quantity, which as a BigInt would divide differently.
func (p *Program) roundedLiteral(literal *ast.NumberLiteral) *SyntaxError {
	const (
		largestExact = 1 << 53
		// A number with no more digits than this before its zeros is plainly a quantity.
		roundDigits = 6
	)
	small, isInteger := literal.Value.(int64)
	float, isFloat := literal.Value.(float64)
	if isInteger && small < largestExact || isFloat && math.Abs(float) < largestExact || !isInteger && !isFloat {
		return nil
	}
	// esbuild has respelt the literal, so read what was sent.
	offset := p.textOffset(int(literal.Idx) - 1)
	if offset < 0 || offset >= len(p.text.code) {
		return nil
	}
	written := word(strings.TrimLeft(p.text.code[offset:], "-+ "))
	n, ok := new(big.Int).SetString(written, 0)
	if !ok || n.Cmp(big.NewInt(largestExact)) <= 0 || len(strings.TrimRight(n.String(), "0")) <= roundDigits {
		return nil
	}
	return &SyntaxError{fmt.Sprintf("%.60s has more digits than a Number keeps. For an id or another exact integer write the BigInt %.60[1]sn, "+
		"which is how responses hold it; for an approximate value write %.6g", written, new(big.Float).SetInt(n)), offset}
}
