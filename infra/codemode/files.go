package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/text"
)

// saveFile writes a file of an answer into dir, under a name that nothing there has, and returns its path.
func saveFile(dir string, file client.File) (string, error) {
	stem, extension := safeName(file.Name)
	for n, name := 2, stem; ; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		path := filepath.Join(dir, name+extension)
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // O_EXCL follows no link
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = out.Write(file.Data)
		return path, errors.Join(err, out.Close())
	}
}

// safeName makes a name that an agent or an API chose into that of an ordinary file:
// in no other folder, not hidden, not taken for a flag, and short enough for any file system.
func safeName(name string) (stem, extension string) {
	name = strings.Map(func(r rune) rune {
		if isInvisible(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = cmp.Or(strings.TrimLeft(name, ".- "), "file")
	extension = filepath.Ext(name)
	return text.Prefix(strings.TrimSuffix(name, extension), 200), text.Prefix(extension, 20)
}
