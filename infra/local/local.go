// Package local sets up sam local, so that the function in its container works against a running dev.
//
// It needs a template of its own: sam local start-api ignores function URLs and serves only an
// HttpApi event, which in template.yaml would deploy a real API Gateway.
package local

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"text/template"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/config"
)

// Dir is where the files go, below the project's root. sam runs there, so its build never
// lands in .aws-sam/build, from where sam deploy would take it.
const Dir = ".aws-sam/local"

//go:embed files
var files embed.FS

// Dev is what a running dev provides.
type Dev struct {
	DynamoDBURL, Table string
	S3URL, Bucket      string
	APIs               []API
	Key                string
}

// API is where dev sends the requests to one API.
type API struct{ Name, URL string }

// Prefix starts the names of the API's variables.
func (a API) Prefix() string { return config.APIPrefix(a.Name) }

// Start writes a template, its configuration and sample events into Dir, and makes dev's
// servers reachable from containers until stop is called.
func Start(root string, dev Dev) (stop func(), err error) {
	layout := project.DetectLayout(root)
	if _, err := os.Stat(filepath.Join(root, layout.MakefileDirectory, "Makefile")); err != nil {
		return nil, errors.New("sam local builds the function from source: run this at the root of codemode's checkout, or of a project that `codemode init` wrote")
	}
	ports := &forwarder{bridge: dockerBridge()}
	addresses := []*string{&dev.DynamoDBURL, &dev.S3URL}
	dev.APIs = slices.Clone(dev.APIs)
	for i := range dev.APIs {
		addresses = append(addresses, &dev.APIs[i].URL)
	}
	for _, address := range addresses {
		if *address, err = ports.open(*address); err != nil {
			break
		}
	}
	if err == nil {
		err = write(filepath.Join(root, Dir), dev, layout)
	}
	if err != nil {
		ports.close()
		return nil, fmt.Errorf("setting up sam local: %w", err)
	}
	return ports.close, nil
}

func write(dir string, dev Dev, layout project.Layout) error {
	values := struct {
		Dev
		ContextPath  string
		HasNames     bool
		Architecture string
		Settings     []string
	}{Dev: dev, ContextPath: path.Join("../..", layout.MakefileDirectory), HasNames: len(dev.APIs) > 0 && dev.APIs[0].Name != "", Architecture: "x86_64"}
	if runtime.GOARCH == "arm64" {
		values.Architecture = "arm64"
	}
	for _, field := range config.Fields[config.Settings]() {
		values.Settings = append(values.Settings, config.Prefix+field.Tag.Get("env"))
	}
	for _, api := range dev.APIs {
		for _, field := range config.Fields[config.API]() {
			if api.Name != "" {
				values.Settings = append(values.Settings, api.Prefix()+field.Tag.Get("env"))
			}
		}
	}

	sources, _ := fs.Sub(files, "files") // fails only for a malformed name
	return fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		if values.HasNames && name == "events/direct.json" { // it calls a route of the example
			return nil
		}
		source, err := template.New(entry.Name()).Funcs(template.FuncMap{"json": quote}).ParseFS(sources, name)
		if err != nil {
			return err
		}
		var filled bytes.Buffer
		if err := source.Execute(&filled, values); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), filled.Bytes(), 0o600) // events hold the key
	})
}

func quote(text string) (string, error) {
	quoted, err := json.Marshal(text)
	return string(quoted), err
}
