package realtest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"
)

// API is a running server. Its methods call it directly, so that a test can seed it and check outcomes.
type API struct {
	URL      string // the base of the contract's paths, as CODEMODE_API_URL takes it
	Token    string // an administrator's, to be sent as "Authorization: Bearer TOKEN"
	Contract string // a file with the contract that the server publishes
}

// As returns the same API, called with another token.
func (a API) As(token string) API {
	a.Token = token
	return a
}

// Send makes one request, and returns the response whatever its status.
// The path is sent as it is written, and may have a query. A body that is not empty is JSON.
func (a API) Send(t testing.TB, method, path, body string) (status int, response []byte) {
	t.Helper()
	status, response, err := a.send(method, path, body)
	check(t, err)
	return status, response
}

// Call is Send for a request that must succeed. It decodes the response into result, unless that is nil.
func (a API) Call(t testing.TB, method, path, body string, result any) {
	t.Helper()
	status, response := a.Send(t, method, path, body)
	if status/100 != 2 {
		t.Fatalf("%s %s: %d %s", method, path, status, response)
	}
	if result != nil {
		check(t, json.Unmarshal(response, result))
	}
}

var client = &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}

func (a API) send(method, path, body string) (status int, data []byte, err error) {
	request, err := http.NewRequest(method, a.URL+path, bytes.NewReader([]byte(body)))
	if err != nil {
		return 0, nil, err
	}
	if a.Token != "" {
		request.Header.Set("Authorization", "Bearer "+a.Token)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	return response.StatusCode, data, err
}

// answers returns a test of whether GET path succeeds.
func (a API) answers(path string) func() bool {
	return func() bool {
		status, _, err := a.send(http.MethodGet, path, "")
		return err == nil && status == http.StatusOK
	}
}

// download saves the response to GET path in dir.
func (a API) download(t testing.TB, path, dir, name string) (file string) {
	t.Helper()
	var document json.RawMessage
	a.Call(t, http.MethodGet, path, "", &document)
	return writeFile(t, dir, name, document)
}
