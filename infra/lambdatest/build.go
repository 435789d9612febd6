package lambdatest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/bundle"
)

const module = "github.com/codemode-lambda/codemode"

// Build builds the function for this machine around an index, and leaves the checkout as it is.
// The working directory must be inside the checkout.
func Build(index []byte, binary string, flags ...string) error {
	encoded, err := bundle.Encode(bundle.Manifest{APIs: []bundle.Entry{{IndexBytes: len(index)}}}, [][]byte{index})
	if err != nil {
		return err
	}
	return BuildBundle(encoded, binary, flags...)
}

// BuildBundle is Build around what bundle.Encode returned.
func BuildBundle(encoded, binary string, flags ...string) error {
	directory, err := goTool("list", "-f", "{{.Dir}}", module+"/functions/mcp")
	if err != nil {
		return err
	}
	replace := map[string]string{}
	for _, file := range project.IndexFiles(encoded) {
		replace[filepath.Join(strings.TrimSpace(directory), file.Name)] = binary + "." + file.Name
		if err := os.WriteFile(binary+"."+file.Name, []byte(file.Content), 0o600); err != nil {
			return err
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err = errors.Join(err, os.WriteFile(binary+".overlay", overlay, 0o600)); err != nil {
		return err
	}
	arguments := append([]string{"build", "-overlay", binary + ".overlay", "-tags", "lambda.norpc", "-ldflags=-s -w", "-o", binary}, flags...)
	_, err = goTool(append(arguments, module+"/functions/mcp")...)
	return err
}

func goTool(arguments ...string) (string, error) {
	out, err := exec.Command("go", arguments...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %s", arguments[0], failure.Stderr)
	}
	return string(out), err
}
