package dev

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/openapi"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

const pollInterval = 300 * time.Millisecond

// watcher compiles a project, and compiles it again when one of its files changes.
type watcher struct {
	options project.Options
	// exampleFile is a copy of the example's contract, for a directory that has no contract.
	exampleFile string

	project *project.Project // as it was last compiled
	stamps  map[string]stamp // of its files at that time
}

func newWatcher(options project.Options, temporaryDirectory string) (*watcher, error) {
	w := &watcher{options: options, exampleFile: filepath.Join(temporaryDirectory, "example.yaml")}
	return w, os.WriteFile(w.exampleFile, []byte(openapi.Example), 0o600)
}

// loadProject finds the project as index does, or else the example.
func (w *watcher) loadProject() (*project.Project, error) {
	p, err := project.Load(w.options)
	if errors.Is(err, project.ErrNoContract) {
		return &project.Project{APIs: []project.API{{Source: compile.Source{Contract: w.exampleFile, Overlays: w.options.Source.Overlays}}}}, nil
	}
	return p, err
}

func (w *watcher) isExample(p *project.Project) bool {
	contract := p.APIs[0].Source.Contract
	return !p.HasNames() && (contract == w.exampleFile || filepath.ToSlash(filepath.Clean(contract)) == "openapi/example.yaml")
}

// stamp is zero for a file that does not exist.
type stamp struct{ modified, size int64 }

func readStamp(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

func (w *watcher) readStamps() map[string]stamp {
	stamps := make(map[string]stamp, len(w.stamps))
	for path := range w.stamps {
		stamps[path] = readStamp(path)
	}
	return stamps
}

// addFiles starts to watch those of the files that are not watched yet.
func (w *watcher) addFiles(paths ...string) {
	for _, path := range paths {
		if _, watched := w.stamps[path]; !watched {
			w.stamps[path] = readStamp(path)
		}
	}
}

func (w *watcher) compile(p *project.Project) (*bundle.Bundle, error) {
	// Stamps are read first, so that a save during the compilation is not missed.
	w.project, w.stamps = p, w.readStamps()
	w.addFiles(p.File)
	for _, api := range p.APIs {
		w.addFiles(api.Source.Contract)
		w.addFiles(api.Source.Overlays...)
	}
	build, err := p.Compile(project.CompileOptions{})
	if err != nil {
		return nil, err
	}
	for _, result := range build.Results {
		w.addFiles(result.Files...)
	}
	return bundle.Open(build.Encoded)
}

var errRestartNeeded = errors.New("restart dev to change between the example and another contract")

// reload returns the project's bundle, or nil if nothing has changed since the last compilation.
func (w *watcher) reload() (*bundle.Bundle, error) {
	p, err := w.loadProject()
	switch {
	case err != nil:
		return nil, err
	case w.isExample(p) != w.isExample(w.project): // the example API serves the example's contract alone
		return nil, errRestartNeeded
	case p.File == w.project.File && reflect.DeepEqual(p.APIs, w.project.APIs) && maps.Equal(w.stamps, w.readStamps()):
		return nil, nil
	default:
		return w.compile(p)
	}
}

// watch passes each changed bundle to serve, until stop. It polls, which also suits editors that save by renaming.
func (w *watcher) watch(serve func(*bundle.Bundle) error, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		var lastFailure string
		for ticks := time.Tick(pollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			apis, err := w.reload()
			if apis != nil {
				err = serve(apis)
			}
			if err == nil && apis != nil {
				log.Info(fmt.Sprintf("reloaded the contract: %d operations", apis.OperationCount()))
			} else if err != nil && err.Error() != lastFailure {
				log.Error("the changed contract cannot be used, so the last one stays", "cause", err.Error())
			}
			lastFailure = fmt.Sprint(err)
		}
	})
	return func() { cancel(); watching.Wait() }
}
