package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

func TestASavedFileStaysInItsFolderAndReplacesNothing(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "out")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(outside, "target"), filepath.Join(dir, "link.txt")); err != nil {
		t.Fatal(err)
	}
	names := [][2]string{
		{"report.csv", "report.csv"}, {"report.csv", "report-2.csv"}, {"../report.csv", "report-3.csv"}, {`..\..\b.png`, "b.png"},
		{filepath.Join(outside, "c"), "c"}, {"..", "file"}, {"", "file-2"}, {"a/", "file-3"}, {".envrc", "envrc"}, {"-rf", "rf"},
		{"link.txt", "link-2.txt"}, {"a\x00\x1b\u202egnp.sh", "a___gnp.sh"}, {"résumé 1.pdf", "résumé 1.pdf"},
		{strings.Repeat("é", 300) + ".pdf", strings.Repeat("é", 100) + ".pdf"},
	}
	for _, name := range names {
		if path, err := saveFile(dir, client.File{Name: name[0], Data: []byte(name[1])}); err != nil || path != filepath.Join(dir, name[1]) {
			t.Errorf("%q was saved as %q, %v", name[0], path, err)
		}
	}
	for _, name := range names {
		if data, err := os.ReadFile(filepath.Join(dir, name[1])); string(data) != name[1] {
			t.Errorf("%s holds %q, %v", name[1], data, err)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("beside the folder are %v", entries)
	}
}
