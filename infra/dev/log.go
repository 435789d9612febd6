package dev

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
)

// ReadableLog gives a handler that prints the audit lines for a person at a terminal.
func ReadableLog(w io.Writer) slog.Handler { return readable{log.New(w, "", log.Ltime)} }

type readable struct{ out *log.Logger }

func (readable) Enabled(context.Context, slog.Level) bool { return true }
func (h readable) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h readable) WithGroup(string) slog.Handler          { return h }

func (h readable) Handle(_ context.Context, record slog.Record) error {
	field := map[string]string{}
	record.Attrs(func(a slog.Attr) bool {
		field[a.Key] = a.Value.String()
		return true
	})
	line := record.Message
	switch record.Message {
	case "metrics":
		return nil
	case "request":
		line = fmt.Sprintf("%.6s    %s  %s %s  %s ms", field["run"], cmp.Or(field["operation"], "(no operation)"), field["status"], field["outcome"], field["ms"])
	case "run":
		line = fmt.Sprintf("%.6s  run by %s in %s  %s  requests %s, writes %s  %s ms",
			field["run"], field["subject"], field["workspace"], field["outcome"], field["requests"], field["writes"], field["ms"])
		if field["paused"] != "" {
			line += ", paused after step " + field["step"]
		}
	case "plan":
		line = fmt.Sprintf("%.6s  plan %s  writes %s", field["run"], field["plan"], field["writes"])
		if field["approval"] == "true" {
			line += ", needs approval"
		}
	case "decision":
		line = fmt.Sprintf("%.6s  plan %s  %s by %s", field["run"], field["plan"], field["decision"], field["subject"])
	}
	if cause := field["cause"]; cause != "" {
		line += ": " + cause
	}
	return h.out.Output(0, line)
}
