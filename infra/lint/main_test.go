package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestFindUnrelatedStatements(t *testing.T) {
	for statement, want := range map[string]int{
		"if err := f(); err != nil {}":             0,
		"if a.n++; a.n > 3 {}":                     0,
		"switch n := f(); { case n > 1: }":         0,
		"if v := f(); x {} else if v {}":           0,
		"if a.n--; a.done {}":                      1,
		"if f(); done {}":                          1,
		"if a = b; c {}":                           1,
		"switch a = b; c { case 1: if g(); d {} }": 2,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(findUnrelatedStatements(file)); got != want {
			t.Errorf("%s: got %d, want %d", statement, got, want)
		}
	}
}
