package project

import (
	"fmt"

	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

// Build is a compiled project.
type Build struct {
	*Project
	Results []*compile.Result // one for each of APIs
	Encoded string            // for bundle.Open
}

// CompileOptions apply to every contract of a project, as the fields of compile.Source with these names do.
type CompileOptions struct {
	Progress func(step string)
	Declare  bool
}

// Compile compiles each contract, and bundles the indexes.
func (p *Project) Compile(o CompileOptions) (*Build, error) {
	build := &Build{Project: p}
	var manifest bundle.Manifest
	var indexes [][]byte
	for _, api := range p.APIs {
		source := api.Source
		source.Progress, source.Declare, source.Rules = o.Progress, o.Declare, p.listCoverage(api.Name)
		result, err := compile.File(source)
		if err != nil && api.Name != "" {
			err = fmt.Errorf("the API %s: %w", api.Name, err)
		}
		if err != nil {
			return nil, err
		}
		build.Results, indexes = append(build.Results, result), append(indexes, result.Index)
		manifest.APIs = append(manifest.APIs, bundle.Entry{Name: api.Name, Description: api.Description, IndexBytes: len(result.Index)})
	}
	if err := build.checkRules(); err != nil {
		return nil, err
	}
	for _, rule := range p.Rules {
		manifest.Rules = append(manifest.Rules, &rule.Rule)
	}
	var err error
	build.Encoded, err = bundle.Encode(manifest, indexes)
	return build, err
}
