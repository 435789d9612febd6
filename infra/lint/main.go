// Command lint reports each if and switch whose header holds a statement that the condition does not use, such as
// "if count++; isDone". golangci-lint has no such check for assignments. It reads the Go files under the current directory.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	files, problemCount := token.NewFileSet(), 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, statement := range findUnrelatedStatements(file) {
			fmt.Printf("%s: the condition does not use this statement; give it its own line\n", files.Position(statement.Pos()))
			problemCount++
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	if problemCount > 0 {
		os.Exit(1)
	}
}

func findUnrelatedStatements(file *ast.File) (statements []ast.Stmt) {
	for node := range ast.Preorder(file) {
		var header ast.Stmt
		var conditions []ast.Expr
		switch n := node.(type) {
		case *ast.IfStmt:
			header = n.Init
			for ; n != nil; n, _ = n.Else.(*ast.IfStmt) {
				conditions = append(conditions, n.Cond)
			}
		case *ast.SwitchStmt:
			header = n.Init
			if n.Tag != nil {
				conditions = append(conditions, n.Tag)
			}
			for _, clause := range n.Body.List {
				conditions = append(conditions, clause.(*ast.CaseClause).List...)
			}
		}
		if header != nil && !slices.ContainsFunc(conditions, func(condition ast.Expr) bool { return usesResult(condition, header) }) {
			statements = append(statements, header)
		}
	}
	return statements
}

// usesResult reports whether a condition reads anything that a statement assigns.
func usesResult(condition ast.Expr, statement ast.Stmt) bool {
	var assigned []ast.Expr
	switch s := statement.(type) {
	case *ast.AssignStmt:
		assigned = s.Lhs
	case *ast.IncDecStmt:
		assigned = []ast.Expr{s.X}
	}
	for node := range ast.Preorder(condition) {
		if read, isExpression := node.(ast.Expr); isExpression && slices.ContainsFunc(assigned, func(e ast.Expr) bool { return types.ExprString(e) == types.ExprString(read) }) {
			return true
		}
	}
	return false
}
