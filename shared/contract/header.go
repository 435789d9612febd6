package contract

import (
	"strings"

	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// IsSettable reports whether a caller may set a header that an operation declares. It is false for those that
// carry credentials or identity, frame the message, or change the method or the route.
func IsSettable(name string) bool {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
		return false
	}
	// CGI and its heirs read "_" as "-".
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	switch name {
	case "authorization", "cookie", "host", "forwarded", "via", "x-real-ip", "x-host",
		"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect",
		"content-length", "content-encoding", "accept-encoding",
		"-method", "x-method-override", "x-original-method", "x-original-url", "x-original-uri", "x-original-host", "x-rewrite-url",
		"x-amz-date", "x-amz-security-token", "x-amz-content-sha256":
		return false
	}
	for _, prefix := range [...]string{"x-codemode-", "x-http-method", "x-forwarded-", "proxy-", "x-amzn-lattice-"} {
		if strings.HasPrefix(name, prefix) {
			return false
		}
	}
	return true
}

// IsCredentialName knows the names that carry a credential in any API, whatever its contract says.
func IsCredentialName(name string) bool {
	folded := spelling.Fold(name)
	return folded == "apikey" || folded == "xapikey" || folded == "accesstoken"
}
