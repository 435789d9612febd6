// Package scaffold writes a new project: a repository that depends on codemode as a Go module, and holds none of its source.
package scaffold

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	texttemplate "text/template"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/infra/template"
)

// Each file is a text/template. The suffix keeps the go command from reading go.mod and main.go.
//
//go:embed all:files
var sources embed.FS

const sourceSuffix = ".tmpl"

// values fill the files.
type values struct {
	StackName    string
	Version      string
	Environments []string
}

// Write writes a project into directory, which it creates if necessary. It writes nothing if any of the files exists.
// The project requires this version of codemode, or with "" whichever `go mod tidy` selects.
func Write(directory, version string) error {
	absolute, err := filepath.Abs(directory)
	if err != nil {
		return err
	}
	files, err := renderFiles(values{StackName: deriveStackName(filepath.Base(absolute)), Version: version, Environments: []string{"default", "staging", "production"}})
	if err != nil {
		return err
	}
	for _, file := range append(files, project.File{Name: template.FileName}) {
		path := filepath.Join(directory, file.Name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, so nothing was written; move it away, or name another directory", path)
		}
	}
	for _, file := range files {
		path := filepath.Join(directory, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
			return err
		}
	}
	p, err := project.Load(project.Options{Root: directory})
	if err == nil {
		_, err = template.Write(p)
	}
	return err
}

func renderFiles(v values) ([]project.File, error) {
	files := []project.File{{Name: "codemode.schema.json", Content: project.Schema}}
	err := fs.WalkDir(sources, "files", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var content strings.Builder
		err = texttemplate.Must(texttemplate.ParseFS(sources, path)).Execute(&content, v)
		files = append(files, project.File{Name: strings.TrimSuffix(strings.TrimPrefix(path, "files/"), sourceSuffix), Content: content.String()})
		return err
	})
	return files, err
}

var invalidInStackName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// deriveStackName returns a valid name for a CloudFormation stack: a letter, and then letters, digits and hyphens.
func deriveStackName(directoryName string) string {
	name := strings.TrimLeft(invalidInStackName.ReplaceAllString(directoryName, "-"), "-0123456789")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 64)], "-"), "codemode")
}
