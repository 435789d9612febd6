package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LockName is the file that records what agents may call, so that a change to it must be reviewed.
const LockName = "codemode.lock"

const lockHeader = "# Written by `codemode lock`. `codemode check` and the build fail when the project differs from it.\n"

// lockLines returns the lines of the lock file. They are sorted, so that reordering a contract changes nothing.
func (b *Build) lockLines() (lines []string) {
	for i, api := range b.APIs {
		for _, op := range api.DescribeOperations(b.Results[i].Document) {
			lines = append(lines, op.String())
		}
	}
	for _, rule := range b.Rules {
		lines = append(lines, rule.String())
	}
	slices.Sort(lines)
	return lines
}

// WriteLock writes LockFile, and returns how it differed before. A new file has no differences.
func (b *Build) WriteLock() (differences []string, err error) {
	if differences, err = b.CompareLock(); err != nil {
		return nil, err
	}
	return differences, os.WriteFile(b.LockFile, []byte(lockHeader+strings.Join(b.lockLines(), "\n")+"\n"), 0o644)
}

// CompareLock returns the lines that only LockFile has, after "- ", and those that only the build has, after "+ ".
// There are none if the file does not exist.
func (b *Build) CompareLock() (differences []string, err error) {
	if b.LockFile == "" {
		return nil, nil
	}
	data, err := os.ReadFile(b.LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	surplus := map[string]int{} // by line, the build's count less the file's
	for _, line := range b.lockLines() {
		surplus[line]++
	}
	for line := range strings.Lines(string(data)) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			surplus[trimmed]--
		}
	}
	for line, count := range surplus {
		if count < 0 {
			differences = append(differences, "- "+line)
		} else if count > 0 {
			differences = append(differences, "+ "+line)
		}
	}
	slices.SortFunc(differences, func(a, b string) int { return strings.Compare(a[2:], b[2:]) })
	return differences, nil
}

// CheckLock returns an error that lists the differences from LockFile, if there are any.
func (b *Build) CheckLock() error {
	differences, err := b.CompareLock()
	if len(differences) > 0 {
		return fmt.Errorf("the project differs from %s:\n%s\nReview each change. To accept them, run `codemode lock` and commit the file", b.LockFile, strings.Join(differences, "\n"))
	}
	return err
}
