package server

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract"
)

// metadataPath is RFC 9728's. The resource's own path may follow it.
const metadataPath = "/.well-known/oauth-protected-resource"

// serveMetadata describes the resource at route, or with none the main one.
func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request, route string) {
	// RFC 9728, section 3.1 puts the whole of the resource's path here, the public URL's included.
	public := s.publicURL(r)
	if base, err := url.Parse(public); err == nil && route != MCPPath && route != ReadOnlyPath {
		route = strings.TrimPrefix(route, base.EscapedPath())
	}
	if route == "" {
		route = MCPPath
	}
	if s.settings.OAuthAudience == "" || route != MCPPath && route != ReadOnlyPath {
		writeError(w, http.StatusNotFound, "not_found", "no resource here takes OAuth; use an API key")
		return
	}
	resource := auth.Resource{URL: public + route, Name: "codemode", ReadOnly: route == ReadOnlyPath}
	if !s.bundle.HasNames() {
		resource.Name = s.bundle.APIs[0].Index.Info().Title
	}
	for _, api := range s.bundle.APIs {
		scopes := api.Index.Info().Scopes
		if resource.ReadOnly {
			scopes = scopesForReading(api.Index)
		}
		if len(scopes) == 0 && api.Name != "" { // a caller needs some scope in a named API to see it
			scopes = []string{"read"}
		}
		resource.Scopes = append(resource.Scopes, access.QualifyScopes(api.Name, scopes)...)
	}
	s.auth.Metadata(r.Context(), resource).ServeHTTP(w, r)
}

// scopesForReading returns scopes that allow every read. One that a write takes too is among them only if some read cannot do without.
func scopesForReading(index *contract.Index) (scopes []string) {
	var reads [][][]string
	forWriting := map[string]bool{}
	for id := range contract.OperationID(index.Len()) {
		if rule := index.Rule(id); rule.Write {
			for _, scope := range slices.Concat(rule.Scopes...) {
				forWriting[scope] = true
			}
		} else if len(rule.Scopes) > 0 {
			reads = append(reads, rule.Scopes)
		}
	}
	writing := func(alternative []string) int {
		return len(slices.DeleteFunc(slices.Clone(alternative), func(scope string) bool { return !forWriting[scope] }))
	}
	for _, alternatives := range reads {
		scopes = append(scopes, slices.MinFunc(alternatives, func(a, b []string) int { return writing(a) - writing(b) })...)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// publicURL is where clients reach the server, without a route.
func (s *Server) publicURL(r *http.Request) string {
	if s.settings.PublicURL != "" {
		return strings.TrimSuffix(strings.TrimRight(s.settings.PublicURL, "/"), MCPPath)
	}
	if host, _, err := net.SplitHostPort(r.Host); err == nil && config.IsLoopback(host) {
		return "http://" + r.Host
	}
	return "https://" + r.Host
}
