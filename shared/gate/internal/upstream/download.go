package upstream

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// Download reads a URL outside the API. It sends no credential, and of header only what chooses the content.
func Download(ctx context.Context, address *url.URL, header http.Header, byteBudget *ByteBudget) (*Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, fmt.Errorf("%w: the URL is malformed", ErrNotSent) // err would put its signature in the log
	}
	request.Header = http.Header{"User-Agent": {"codemode"}, "Accept": header["Accept"], "Range": header["Range"]}
	conns := newPool(address)
	defer conns.close()
	raw, err := conns.roundTrip(request, false)
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	return read(raw, byteBudget)
}
