package worker

import (
	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
	"github.com/codemode-lambda/codemode/shared/text"
)

// console counts what has been logged.
type console struct {
	used         bool // heard or not
	lines, bytes int
	buffer       *[]string // takes the lines while timers are fired ahead of time
}

func (r *run) installConsole() {
	r.defineLazily("console", func() goja.Value { return globals.NewConsole(r.vm, r.now, r.log) })
}

// log sends a line at once, so that it survives a kill.
func (r *run) log(line string) {
	r.console.used = true
	if r.quiet > 0 {
		return
	}
	if r.console.buffer != nil {
		*r.console.buffer = append(*r.console.buffer, line)
		return
	}
	kept := text.Prefix(line, r.limits.LogBytes-r.console.bytes)
	if r.console.lines == r.limits.LogLines || r.progress.LineCut || r.progress.DroppedLines > 0 || kept == "" && line != "" {
		r.progress.DroppedLines++
	} else {
		r.console.lines, r.console.bytes, r.progress.LineCut = r.console.lines+1, r.console.bytes+len(kept), kept != line
		r.parent.out.Write(&wire.Log{Line: kept})
	}
	r.report()
}
