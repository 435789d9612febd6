package bind

import (
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// bindPath reads the path's values in order to check them. The path itself is sent as it was matched.
func (c *Binding) bindPath() {
	for i := range c.op.Parameters {
		p := &c.op.Parameters[i]
		for _, input := range c.match.Params {
			if p.In != contract.InPath || p.Name != input.Name {
				continue
			}
			var err error
			if c.arguments[i], err = c.parameterField(p).readPath(input.Value); err != nil && !c.op.Unvalidated && !c.standsIn(input.Value) {
				c.report.Add(parameterName(p), err.Error())
			}
		}
	}
}

func (f field) readPath(text string) (value.Value, error) {
	prefix, delimiter := "", ","
	switch {
	case f.mediaType != "":
	case f.style == contract.Label:
		prefix = "."
		if f.explode {
			delimiter = prefix
		}
	case f.style == contract.Matrix && f.explode && f.acceptsObject():
		prefix, delimiter = ";", ";"
	case f.style == contract.Matrix:
		prefix = ";" + f.name + "="
		if f.explode {
			delimiter = prefix
		}
		if text+"=" == prefix {
			text = prefix
		}
	default:
		delimiter = f.delimiter()
	}
	rest, ok := strings.CutPrefix(text, prefix)
	if !ok {
		return value.Value{}, problem("must start with %q", prefix)
	}
	return f.readText(rest, delimiter)
}
