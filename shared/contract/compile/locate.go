package compile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Locate finds the contract in a directory: api.yaml, .yml or .json in any letter case, or else the
// example's. It finds overlay.yaml likewise. Two files for one role are an error, and no contract is fs.ErrNotExist.
func Locate(dir string) (source Source, err error) {
	if source.Overlays, err = locateOverlays(dir); err != nil {
		return Source{}, err
	}
	for _, name := range []string{"api", "example"} {
		if source.Contract, err = locate(dir, name); err != nil || source.Contract != "" {
			return source, err
		}
	}
	return Source{}, fmt.Errorf("%s has no api.yaml or api.json: %w", dir, fs.ErrNotExist)
}

// Choose returns the source for a command's arguments, either of which may be empty. Without a contract it
// is the one in dir. Without overlays, a contract that Locate would find in its own directory keeps that
// directory's overlay: naming the contract must not expose what the overlay hides.
func Choose(dir, contract string, overlays []string) (source Source, err error) {
	source.Contract = contract
	if contract == "" {
		source, err = Locate(dir)
	} else if len(overlays) == 0 && hasRole(filepath.Base(contract), "api") {
		source.Overlays, err = locateOverlays(filepath.Dir(contract))
	}
	if len(overlays) > 0 {
		source.Overlays = overlays
	}
	return source, err
}

func locateOverlays(dir string) ([]string, error) {
	file, err := locate(dir, "overlay")
	if file == "" {
		return nil, err
	}
	return []string{file}, nil
}

func locate(dir, role string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	found := ""
	for _, entry := range entries {
		if !hasRole(entry.Name(), role) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if found != "" {
			return "", fmt.Errorf("both %s and %s exist: keep one", found, path)
		}
		found = path
	}
	return found, nil
}

func hasRole(name, role string) bool {
	return slices.Contains([]string{role + ".yaml", role + ".yml", role + ".json"}, strings.ToLower(name))
}
