// Package project reads codemode.yaml, and compiles the contracts that it names into the bundle that the function embeds.
// A directory without that file is a project of one unnamed API.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

// ContractDirectory is where the unnamed API's contract is, below the project's root.
const ContractDirectory = "openapi"

// Project is the input of a build.
type Project struct {
	File string // the path of codemode.yaml, or "" if there is none
	Root string // the directory of the template
	// LockFile is the path of codemode.lock, which need not exist. It is "" where the command line names another contract or overlay.
	LockFile string
	APIs     []API // one unnamed API, or the named ones in the file's order
	Rules    []*Rule
}

// API is one contract and its overlays.
type API struct {
	Name, Description string
	Source            compile.Source
}

// Qualify returns an operation's name as users see it, such as "billing POST /refunds".
func (a API) Qualify(route contract.Route) string {
	return strings.TrimPrefix(a.Name+" "+route.String(), " ")
}

// HasNames reports whether codemode.yaml names the APIs.
func (p *Project) HasNames() bool { return len(p.APIs) > 0 && p.APIs[0].Name != "" }

// Options say where a project is. The zero value is the project in the current directory.
type Options struct {
	Root   string         // the directory to search
	Config string         // the path of codemode.yaml, in place of a search
	Source compile.Source // the contract and overlays that the command line names, if any
	// IsReportOnly says that the build is neither served nor bundled, so Source may replace a project that has rules.
	IsReportOnly bool
}

// ErrNoContract is Load's error where nothing names a contract, and ContractDirectory has none.
var ErrNoContract = errors.New("there is no codemode.yaml and no " + ContractDirectory + "/api.yaml here")

// Load finds and reads a project. It compiles nothing.
func Load(o Options) (*Project, error) {
	p, err := o.loadConfig()
	switch {
	case err != nil:
		return nil, err
	case !p.HasNames():
	case o.Source.Contract == "" && len(o.Source.Overlays) == 0:
		return p, nil
	case o.Source.Contract == "" || o.Config != "":
		return nil, fmt.Errorf("%s names the contracts and their overlays: list them there, and not on the command line", p.File)
	case len(p.Rules) > 0 && !o.IsReportOnly:
		return nil, fmt.Errorf("%s has rules, which would not apply to %s: list that contract under apis there, and not on the command line", p.File, o.Source.Contract)
	default: // a contract on the command line replaces the project
		p = &Project{Root: p.Root}
	}
	if err := p.addUnnamedAPI(o.Source); err != nil {
		return nil, err
	}
	return p, nil
}

// loadConfig returns the project as codemode.yaml describes it, which may be without any API.
func (o Options) loadConfig() (p *Project, err error) {
	p, file, root := &Project{}, o.Config, cmp.Or(o.Root, ".")
	if file == "" {
		file, err = findConfig(root)
	} else {
		root = filepath.Dir(file)
		if filepath.Base(root) == ContractDirectory {
			root = filepath.Dir(root)
		}
	}
	if err == nil && file != "" {
		p, err = readConfig(file)
	}
	if err != nil {
		return nil, err
	}
	p.Root, p.LockFile = root, findLock(root, file)
	return p, nil
}

// addUnnamedAPI adds the contract that the command line names, or else the one in ContractDirectory.
func (p *Project) addUnnamedAPI(named compile.Source) error {
	directory := filepath.Join(p.Root, ContractDirectory)
	source, err := compile.Choose(directory, named.Contract, named.Overlays)
	switch isMissing := named.Contract == "" && errors.Is(err, fs.ErrNotExist); {
	case isMissing && p.File != "":
		return fmt.Errorf("%s:1: apis is missing, and there is no %s/api.yaml; add one such as %s", p.File, ContractDirectory, exampleAPIs)
	case isMissing:
		return ErrNoContract
	case err != nil:
		return err
	}
	own, _ := compile.Locate(directory) // without a contract there, none is the project's own
	if !isSameFile(own.Contract, source.Contract) || !slices.EqualFunc(own.Overlays, source.Overlays, isSameFile) {
		p.LockFile = ""
	}
	p.APIs = []API{{Source: source}}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// findLock returns the lock file in root or in its ContractDirectory. A new one goes beside codemode.yaml, or else in root.
func findLock(root, configFile string) string {
	paths := []string{filepath.Join(root, LockName), filepath.Join(root, ContractDirectory, LockName)}
	if configFile != "" {
		paths = slices.Insert(paths, 0, filepath.Join(filepath.Dir(configFile), LockName))
	}
	return paths[max(0, slices.IndexFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}))]
}

// findConfig returns the codemode.yaml in root or in its ContractDirectory, or "". The name may end in .yml and have any letter case.
func findConfig(root string) (string, error) {
	var found []string
	for _, directory := range []string{root, filepath.Join(root, ContractDirectory)} {
		entries, err := os.ReadDir(directory)
		if errors.Is(err, fs.ErrPermission) {
			return "", err
		}
		for _, entry := range entries {
			if name := strings.ToLower(entry.Name()); name == "codemode.yaml" || name == "codemode.yml" {
				found = append(found, filepath.Join(directory, entry.Name()))
			}
		}
	}
	if len(found) > 1 {
		return "", fmt.Errorf("both %s and %s exist: keep one", found[0], found[1])
	}
	return append(found, "")[0], nil
}
