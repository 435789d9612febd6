// Package approvalpage is the page on which a person approves or denies a plan.
// It is static: the script signs an approver in, or asks for a key, and reads the JSON at the page's own URL.
package approvalpage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed *.js
	scripts embed.FS
)

// joinScripts returns the scripts as one module. They share its scope, so only dom.js, which the others use as they
// load, and page.js, which starts the page, have a fixed position.
func joinScripts() string {
	const first, last = "dom.js", "page.js"
	names, _ := fs.Glob(scripts, "*.js") // the pattern is valid
	names = slices.DeleteFunc(names, func(name string) bool { return name == first || name == last })
	var module strings.Builder
	for _, name := range slices.Concat([]string{first}, names, []string{last}) {
		source, _ := scripts.ReadFile(name) // it is embedded
		module.Write(source)
	}
	return module.String()
}

// build returns the page with its style and script inlined, and the policy that allows those two alone.
var build = sync.OnceValues(func() (page, policy string) {
	// A browser hashes the text after it has turned CRLF into LF, and a checkout on Windows may have CRLF.
	css, js := strings.ReplaceAll(style, "\r\n", "\n"), strings.ReplaceAll(joinScripts(), "\r\n", "\n")
	page = strings.NewReplacer("<style></style>", "<style>"+css+"</style>", `<script type="module"></script>`, `<script type="module">`+js+"</script>").Replace(markup)
	policy = "default-src 'none'; style-src " + hashSource(css) + "; script-src " + hashSource(js) + "; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	return page, policy
})

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Serve answers with the page, which is the same for /approvals and /approvals/ID.
func Serve(w http.ResponseWriter, _ *http.Request) {
	page, policy := build()
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store") // the same URL also gives JSON
	_, _ = io.WriteString(w, page)          // fails only when the browser has gone
}
