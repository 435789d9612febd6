package globals

import (
	"encoding/hex"
	neturl "net/url"
	"strings"

	"github.com/dop251/goja"
	"github.com/nlnwa/whatwg-url/url"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// urlHost gives url.js the WHATWG parser. A URL crosses as a plain object of its parts.
func urlHost(g *lazyGlobals) map[string]native.Func {
	vm := g.vm
	// The library predates the standard's escaping of ^ in paths.
	parser := url.NewParser(url.WithPathPercentEncodeSet(url.PathPercentEncodeSet.Set('^')))
	return map[string]native.Func{
		// parse(input, base) gives null if they make no URL.
		"parse": func(call goja.FunctionCall) goja.Value {
			input, base := call.Argument(0).String(), call.Argument(1)
			parsed, err := parser.Parse(input)
			if !goja.IsUndefined(base) {
				if parsed, err = parser.Parse(base.String()); err == nil {
					parsed, err = parsed.Parse(input)
				}
			}
			if err != nil {
				return goja.Null()
			}
			return urlParts(vm, parsed)
		},
		// change(href, part, text)
		"change": func(call goja.FunctionCall) goja.Value {
			parsed, err := parser.Parse(call.Argument(0).String())
			if err != nil {
				panic(vm.NewTypeError("Invalid URL"))
			}
			setURLPart(parsed, call.Argument(1).String(), call.Argument(2).String())
			return urlParts(vm, parsed)
		},
		"encodeForm": func(call goja.FunctionCall) goja.Value { return vm.ToValue(encodeForm(call.Argument(0).String())) },
		"decodeForm": func(call goja.FunctionCall) goja.Value { return vm.ToValue(decodeForm(call.Argument(0).String())) },
	}
}

func urlParts(vm *goja.Runtime, u *url.Url) *goja.Object {
	parts := vm.NewObject()
	for _, part := range [][2]string{
		{"href", u.Href(false)}, {"protocol", u.Protocol()}, {"username", u.Username()}, {"password", u.Password()},
		{"host", u.Host()}, {"hostname", u.Hostname()}, {"port", u.Port()},
		{"pathname", u.Pathname()}, {"search", u.Search()}, {"hash", u.Hash()},
	} {
		native.Put(parts, part[0], vm.ToValue(part[1]))
	}
	return parts
}

func setURLPart(u *url.Url, part, text string) {
	map[string]func(string){
		"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword,
		"host": u.SetHost, "hostname": u.SetHostname, "port": u.SetPort,
		"pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
	}[part](text)
}

// encodeForm escapes as application/x-www-form-urlencoded, which differs from Go's query escaping in two characters.
func encodeForm(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(neturl.QueryEscape(text), "~", "%7E"), "%2A", "*")
}

// decodeForm undoes encodeForm, and keeps a % that starts no escape, where Go's decoder gives up.
func decodeForm(text string) string {
	pieces := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	decoded := []byte(pieces[0])
	for _, piece := range pieces[1:] {
		if escaped, err := hex.DecodeString(piece[:min(len(piece), 2)]); err == nil && len(escaped) == 1 {
			decoded = append(append(decoded, escaped...), piece[2:]...)
		} else {
			decoded = append(append(decoded, '%'), piece...)
		}
	}
	return decodeUTF8(decoded)
}
