package compile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// files holds a contract's files, and follows references among them. It never uses the network.
type files struct {
	root     *yaml.Node
	rootPath string                // "" for a contract that is not on disk
	trees    map[string]*yaml.Node // by slash-separated path from the root's folder
	read     []string

	keys  map[*yaml.Node]map[string]*yaml.Node // for looking into large maps
	names map[string]*yaml.Node                // by $id and by "#" + $anchor, once one is asked for
}

// refusal is a fault that stops the build, where others only leave an operation out.
type refusal struct{ error }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

func newFiles() *files {
	return &files{trees: map[string]*yaml.Node{}, keys: map[*yaml.Node]map[string]*yaml.Node{}}
}

func (f *files) open(file string) (err error) {
	f.rootPath = file
	f.root, err = f.load(file)
	f.trees[filepath.Base(file)] = f.root
	return err
}

// maxFileBytes is several times the largest contract that is known.
const maxFileBytes = 256 << 20

func (f *files) load(file string) (*yaml.Node, error) {
	switch info, err := os.Stat(file); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: this is not a file", file)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", file, maxFileBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	f.read = append(f.read, file)
	return parse(file, data)
}

// errorAt names the file that a node came from, and its line. What an overlay added has none.
func (f *files) errorAt(n *yaml.Node, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if n.Line == 0 {
		return refusal{fmt.Errorf("%s, with its overlay: %s", f.rootPath, message)}
	}
	file := f.rootPath
	for name, tree := range f.trees {
		if tree != f.root && holds(tree, n) {
			file = f.onDisk(name)
		}
	}
	return refusal{fmt.Errorf("%s:%d: %s", file, n.Line, message)}
}

// holds reports whether n is in the tree or is a copy of a node in it.
func holds(tree, n *yaml.Node) bool {
	return tree.Line == n.Line && tree.Column == n.Column && tree.Value == n.Value && tree.Kind == n.Kind ||
		slices.ContainsFunc(tree.Content, func(child *yaml.Node) bool { return holds(child, n) })
}

func (f *files) onDisk(name string) string {
	return filepath.Join(filepath.Dir(f.rootPath), filepath.FromSlash(name))
}

var remote = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:|/|\\)`)

// resolve gives the node that a reference names.
func (f *files) resolve(ref string) (*yaml.Node, error) {
	file, fragment, _ := strings.Cut(ref, "#")
	tree, err := f.tree(file)
	if err != nil {
		return nil, fmt.Errorf("$ref %q: %w", ref, err)
	}
	found := f.find(tree, fragment)
	if decoded, err := url.PathUnescape(fragment); found == nil && err == nil {
		found = f.find(tree, decoded)
	}
	if found == nil {
		return nil, fmt.Errorf("$ref %q names nothing", ref)
	}
	return found, nil
}

func (f *files) tree(file string) (*yaml.Node, error) {
	if file == "" {
		return f.root, nil
	}
	if tree := f.trees[file]; tree != nil {
		return tree, nil
	}
	if identified := f.named(file); identified != nil {
		return identified, nil
	}
	if local, ok := f.localize(file); ok {
		return f.tree(local)
	}
	if remote.MatchString(file) {
		return nil, refusal{errors.New("remote and absolute references are never fetched: save the file beside the contract, and give its relative path")}
	}
	name := file
	if decoded, err := url.PathUnescape(file); err == nil {
		name = decoded
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if f.rootPath == "" {
		return nil, fs.ErrNotExist
	}
	// A file may reach the root by a path that leaves the root's folder and comes back.
	if absolute(f.onDisk(name)) == absolute(f.rootPath) {
		return f.root, nil
	}
	if f.trees[name] == nil {
		tree, err := f.load(f.onDisk(name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err != nil {
			return nil, refusal{err}
		}
		rebase(tree, name)
		f.trees[name] = tree
	}
	return f.trees[name], nil
}

// localize resolves file against the root's $self (OpenAPI 3.2). It returns "" for the root itself, and the relative
// path of an absolute URI that is in the directory of $self or below it.
func (f *files) localize(file string) (local string, ok bool) {
	self, selfErr := url.Parse(text(get(f.root, "$self")))
	reference, err := url.Parse(file)
	if selfErr != nil || err != nil || self.String() == "" {
		return "", false
	}
	self.Fragment = ""
	resolved := self.ResolveReference(reference).String()
	if resolved == self.ResolveReference(&url.URL{}).String() {
		return "", true
	}
	local, ok = strings.CutPrefix(resolved, self.ResolveReference(&url.URL{Path: "./"}).String())
	return local, ok && remote.MatchString(file) && !remote.MatchString(local)
}

// resolveSchema is resolve for a schema's $ref. Generators sometimes point one at a response, a request body or a
// parameter, which then stands for the schema that it holds.
func (f *files) resolveSchema(ref string) (*yaml.Node, error) {
	target, err := f.resolve(ref)
	if err != nil || get(target, "type") != nil || get(target, "properties") != nil {
		return target, err
	}
	holder, preferred := target, ""
	for mediaType, media := range members(get(target, "content")) {
		if mediaType = normalMediaType(mediaType); strings.Contains(mediaType, "/") && (preferred == "" || preference(mediaType) < preference(preferred)) {
			holder, preferred = media, mediaType
		}
	}
	if holder != target {
		if holder, err = f.follow(holder); err != nil {
			return nil, err
		}
	}
	if schema := get(holder, "schema"); isMap(schema) {
		return schema, nil
	}
	return target, nil
}

func absolute(file string) string {
	file, _ = filepath.Abs(file)
	return file
}

// rebase makes the references in a file relative to the root, so that its nodes mean the same anywhere.
func rebase(n *yaml.Node, name string) {
	move := func(ref *yaml.Node) {
		switch file, fragment, _ := strings.Cut(ref.Value, "#"); {
		case file == "":
			ref.Value = name + "#" + fragment
		case !remote.MatchString(file):
			ref.Value = path.Join(path.Dir(name), file) + "#" + fragment
		}
	}
	if ref := get(n, "$ref"); text(ref) != "" {
		move(ref)
	}
	for _, target := range members(get(n, "discriminator", "mapping")) {
		if isReference(text(target)) {
			move(target)
		}
	}
	for _, child := range n.Content {
		rebase(child, name)
	}
}

// isReference tells a discriminator's reference from a schema's name.
func isReference(target string) bool {
	return strings.ContainsAny(target, "#/") || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(target))
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (f *files) find(n *yaml.Node, fragment string) *yaml.Node {
	if fragment == "" || fragment == "/" {
		return n
	}
	pointer, isPointer := strings.CutPrefix(fragment, "/")
	if !isPointer && f.named("#"+fragment) != nil {
		return f.named("#" + fragment)
	}
	for key := range strings.SplitSeq(pointer, "/") {
		if strings.Contains(key, "~") {
			key = pointerEscapes.Replace(key)
		}
		child := f.child(n, key)
		if ref := text(f.child(n, "$ref")); child == nil && ref != "" && !strings.HasPrefix(ref, "#") {
			// A section such as components may itself be in another file.
			file, fragment, _ := strings.Cut(ref, "#")
			if tree, err := f.tree(file); err == nil && fragment == "" {
				child = f.child(tree, key)
			}
		}
		n = child
	}
	return n
}

func (f *files) child(n *yaml.Node, key string) *yaml.Node {
	if i, err := strconv.Atoi(key); isList(n) && err == nil && 0 <= i && i < len(n.Content) {
		return n.Content[i]
	}
	if !isMap(n) || len(n.Content) < 32 {
		return get(n, key)
	}
	if f.keys[n] == nil {
		f.keys[n] = maps.Collect(members(n))
	}
	return f.keys[n][key]
}

// named finds a schema of the root file by its $id, or by "#" and its $anchor.
func (f *files) named(name string) *yaml.Node {
	if f.names == nil {
		f.names = map[string]*yaml.Node{}
		f.collectNames(get(f.root, "components"))
	}
	return f.names[name]
}

func (f *files) collectNames(n *yaml.Node) {
	if n == nil {
		return
	}
	for key, member := range members(n) {
		if key == "$id" && isScalar(member) {
			f.names[strings.TrimSuffix(member.Value, "#")] = n
		} else if key == "$anchor" && isScalar(member) {
			f.names["#"+member.Value] = n
		}
	}
	for _, child := range n.Content {
		f.collectNames(child)
	}
}

// forget drops what was looked up, after the tree has changed.
func (f *files) forget() {
	clear(f.keys)
	f.names = nil
}

// maxHops ends a chain of references that goes round in a circle.
const maxHops = 50

// follow gives the object that n refers to, or n itself. Keys beside a $ref override the target's.
func (f *files) follow(n *yaml.Node) (*yaml.Node, error) {
	for range maxHops {
		ref := get(n, "$ref")
		if !isScalar(ref) {
			return n, nil
		}
		target, err := f.resolve(ref.Value)
		if err != nil {
			return nil, err
		}
		n = overridden(target, n)
	}
	return nil, fmt.Errorf("$ref %q goes round in a circle", text(get(n, "$ref")))
}

func overridden(target, by *yaml.Node) *yaml.Node {
	if len(by.Content) == 2 || !isMap(target) {
		return target
	}
	merged := *target
	merged.Content = nil
	for pair := range slices.Chunk(target.Content, 2) {
		if key := pair[0].Value; key == "$ref" || get(by, key) == nil {
			merged.Content = append(merged.Content, pair...)
		}
	}
	for pair := range slices.Chunk(by.Content, 2) {
		if pair[0].Value != "$ref" {
			merged.Content = append(merged.Content, pair...)
		}
	}
	return &merged
}
