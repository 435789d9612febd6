package compile

import "go.yaml.in/yaml/v4"

// ParseDocument reads a YAML or JSON file of another kind as a contract is read: into a tree without aliases, merge keys
// or repeated keys. Its error has the file's name and the line.
func ParseDocument(name string, data []byte) (*yaml.Node, error) { return parse(name, data) }
