package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/codemode-lambda/codemode/shared/server"
)

// baseURL returns a server's URL without a route.
func baseURL(endpoint string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), server.ReadOnlyPath), server.MCPPath)
}

// whoAmI asks the server who the credential is.
func whoAmI(ctx context.Context, o Options) (caller server.Caller, err error) {
	o.URL = baseURL(o.URL) + server.CallerPath
	err = getJSON(ctx, o, &caller)
	return caller, err
}

// getJSON reads the document at the options' URL, with their credential if they have one.
func getJSON[T any](ctx context.Context, o Options, into *T) error {
	address, web, err := o.open()
	if err != nil {
		return err
	}
	if o.Credential == "" {
		web = &http.Client{Transport: o.Transport}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := web.Do(request)
	if err != nil {
		return cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return &Refusal{response.StatusCode, "from " + o.URL}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into); err != nil {
		return fmt.Errorf("reading %s: %w", address, err)
	}
	return nil
}
