package gate

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

// toJSON lets the tables write ' for ".
func toJSON(text string) string { return strings.ReplaceAll(text, "'", `"`) }

func sendWithBody(ctx context.Context, session *Session, line, contentType, body string) Result {
	request := requestFor(line)
	if body != "" {
		request.RawHeader, request.Input.RawBody = http.Header{"Content-Type": {cmp.Or(contentType, "application/json")}}, []byte(toJSON(body))
	}
	return session.Send(ctx, session.Prepare(ctx, request))
}

func TestHiddenFieldsAreRemovedFromResponses(t *testing.T) {
	const read = "GET /customers/1"
	type testCase struct {
		request    string
		status     int
		body, want string
		code       errcode.Code
	}
	var c testCase
	k := newFixtureFor(t, "testdata/hidden.yaml", func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/customers/moved" {
			http.Redirect(w, r, "/settings", http.StatusFound)
			return
		}
		if r.URL.Path == "/customers/1" {
			w.Header().Set("X-Risk", "CANARY")
		}
		w.WriteHeader(c.status)
		fmt.Fprint(w, toJSON(c.body))
	})
	for _, c = range []testCase{
		{read, 200, `{'tax_id':'CANARY','name':'a','score':1}`, `{'name':'a'}`, audit.OK},
		{read, 200, "\uFEFF" + `{'taxId':'CANARY','tax\u005fid':{'a':['CANARY']}}`, `{}`, audit.OK},
		{read, 200, `{'labels':{'tax_id':'public'},'n':1.10000000000000000001}`, `{'labels':{'tax_id':'public'},'n':1.10000000000000000001}`, audit.OK},
		{read, 200, `{'contacts':[{'pin':'CANARY'},{'id':2}],'by_role':{'pin':{'pin':'CANARY'}}}`, `{'contacts':[{},{'id':2}],'by_role':{'pin':{}}}`, audit.OK},
		{read, 200, `{'parent':{'parent':{'billing':{'iban':'CANARY'}}},'payment':{'card':'CANARY'}}`, `{'parent':{'parent':{'billing':{}}},'payment':{}}`, audit.OK},
		{read, 200, `{'pet':{'kind':'Dog','chip':'CANARY','serial':'CANARY'}}`, `{'pet':{'kind':'Dog'}}`, audit.OK},
		{read, 203, `[{'tax_id':'CANARY'}]`, `[{}]`, audit.OK},
		{read, 200, "{'tax_id':'CANARY'}\n{'tax_id':'CANARY'}\n", "{}\n{}\n", audit.OK},
		{"GET /customers", 200, `{'data':[{'name':'a', 'tax_id':'CANARY'}]}`, `{'data':[{'name':'a'}]}`, audit.OK},
		{"GET /customers/moved", 200, `{'tax_id':'CANARY'}`, `{}`, audit.OK},
		{"GET /settings", 200, `{'tax_id':'public'}`, `{'tax_id':'public'}`, audit.OK},
		{"POST /customers", 201, `{'name':'a','tax_id':'CANARY'}`, `{'name':'a'}`, audit.OK},
		{"GET /status", 200, `{'up':true}`, `{'up':true}`, audit.OK},
		{"POST /customers", 201, `Done`, `Done`, audit.OK},
		{read, 409, `{'message':'m','trace':'CANARY','current':{'iban':'CANARY'}}`, `{'message':'m','current':{}}`, errcode.APIError},
		{read, 404, `no such customer`, `no such customer`, errcode.APIError},
		{read, 400, `<tax_id>CANARY</tax_id>`, ``, errcode.APIError},
		{read, 500, `{'stack':'CANARY'}`, ``, errcode.APIError},
		{read, 200, `{'tax_id':'CANARY','na`, ``, errcode.InvalidResponse},
		{read, 200, "a,CANARY\n", ``, errcode.InvalidResponse},
		{read, 200, `'{\'tax_id\':\'CANARY\'}'`, ``, errcode.InvalidResponse},
		{read, 200, "{'name':'\xff','tax_id':'CANARY'}", ``, errcode.InvalidResponse},
	} {
		result := k.send(owner, c.request)
		if outcome(result) != c.code || string(result.Response.Body) != toJSON(c.want) || strings.Contains(fmt.Sprint(result.Err, result.Response.Header), "CANARY") {
			t.Errorf("%+v\ngot %s, %v, %v", c, result.Response.Body, result.Err, result.Response.Header)
		}
	}
}

func TestAReadCannotRevealAHiddenFieldIndirectly(t *testing.T) {
	k := newFixtureFor(t, "testdata/hidden.yaml", nil)
	for request, want := range map[string]errcode.Code{
		"GET /customers?sort=name,-tax_id":                errcode.InvalidRequest,
		"GET /customers?select=alias:tax_id":              errcode.InvalidRequest,
		"GET /customers?$filter=billing/iban+gt+'DE'":     errcode.InvalidRequest,
		`GET /customers?$filter={"and":[{"taxId":"DE"}]}`: errcode.InvalidRequest,
		"GET /customers?where[tax_id]=DE":                 errcode.InvalidRequest,
		"GET /audit":                                      errcode.UnknownOperation,
		"GET /customers?sort=-name&q=tax_id":              audit.OK,
		"GET /customers?$filter=name+eq+'score'":          audit.OK,
		`GET /customers?$filter={"name":"score"}`:         audit.OK,
		"GET /customers?where[name]=score":                audit.OK,
	} {
		if result := k.send(owner, request); outcome(result) != want {
			t.Errorf("%s: got %v, want %s", request, result.Err, want)
		}
	}
}

// recordAPI serves one record at every path, and notes the requests. It echoes a write's body.
type recordAPI struct {
	record            string // "" answers 404
	writeStatus       int
	readQuery, stored string
	readCount         int
}

func (a *recordAPI) serve(_ int, w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		body, _ := io.ReadAll(r.Body)
		a.stored = string(body)
		if a.writeStatus != 0 {
			http.Error(w, `{"input":"CANARY"}`, a.writeStatus)
			return
		}
		fmt.Fprint(w, a.stored)
		return
	}
	a.readQuery, a.readCount = r.URL.RawQuery, a.readCount+1
	if a.record == "" {
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprint(w, toJSON(a.record))
}

func TestAWriteKeepsHiddenFieldsOrIsRefused(t *testing.T) {
	const (
		put, patch            = "PUT /customers/1", "PATCH /customers/1"
		mergePatch, jsonPatch = "application/merge-patch+json", "application/json-patch+json"
		billing               = `{'tax_id':'CANARY','billing':{'id':1,'city':'a','iban':'CANARY'}}`
		contacts              = `{'contacts':[{'id':1,'pin':'CANARY1'},{'id':2,'pin':'CANARY2'}]}`
		anonymous             = `{'contacts':[{'email':'a','pin':'CANARY1'},{'email':'b','pin':'CANARY2'}]}`
		refused               = ""
	)
	var api recordAPI
	k := newFixtureFor(t, "testdata/hidden.yaml", api.serve)
	for _, c := range []struct {
		request, contentType, record, body, want string
		readCount                                int
	}{
		{put, "", `{'name':'a','tax_id':'CANARY','score':1}`, `{'name':'b'}`, `{'name':'b','tax_id':'CANARY'}`, 1},
		{put, "", `{'parent':{'tax_id':'CANARY'}}`, `{'name':'b'}`, `{'name':'b'}`, 1},
		{put, "", ``, `{'name':'new'}`, `{'name':'new'}`, 1},
		{put, "", billing, `{'billing':{'city':'b'}}`, `{'billing':{'city':'b','iban':'CANARY'},'tax_id':'CANARY'}`, 1},
		{put, "", billing, `{'name':'b'}`, refused, 1},
		{put, "", billing, `{'billing':null}`, refused, 1},
		{put, "", billing, `{'billing':{'id':2}}`, refused, 1},
		{put, "", contacts, `{'contacts':[{'id':2,'email':'x'},{'id':1},{'email':'new'}]}`, `{'contacts':[{'id':2,'email':'x','pin':'CANARY2'},{'id':1,'pin':'CANARY1'},{'email':'new'}]}`, 1},
		{put, "", contacts, `{'contacts':[{'id':2}]}`, `{'contacts':[{'id':2,'pin':'CANARY2'}]}`, 1},
		{put, "", contacts, `{'contacts':[{'id':2},{'email':'x'}]}`, refused, 1},
		{put, "", anonymous, `{'contacts':[{'email':'b'},{'email':'a'}]}`, `{'contacts':[{'email':'b','pin':'CANARY2'},{'email':'a','pin':'CANARY1'}]}`, 1},
		{put, "", anonymous, `{'contacts':[{'email':'a'},{'email':'c'}]}`, refused, 1},
		{put, "", `{'by_role':{'a':{'pin':'CANARY1'},'b':{'pin':'CANARY2'}}}`, `{'by_role':{'b':{}}}`, `{'by_role':{'b':{'pin':'CANARY2'}}}`, 1},
		{put, "", `<customer/>`, `{'name':'b'}`, refused, 1},
		{put, "application/x-www-form-urlencoded", `{'tax_id':'CANARY'}`, `name=b`, refused, 1},
		{"PUT /drafts/1", "", ``, `{'name':'b'}`, refused, 0},
		{"PUT /logins/1", "", `{'name':'a'}`, `{'name':'b'}`, refused, 1},
		{"PUT /settings", "", `{}`, `{'a':1}`, `{'a':1}`, 0},

		{patch, "", billing, `{'name':'b'}`, `{'name':'b'}`, 0},
		{patch, "", billing, `{'billing':{'city':'b'}}`, `{'billing':{'city':'b','iban':'CANARY'}}`, 1},
		{patch, mergePatch, billing, `{'billing':{'city':'b'}}`, `{'billing':{'city':'b'}}`, 0},
		{patch, mergePatch, billing, `{'billing':null}`, refused, 1},
		{patch, mergePatch, contacts, `{'contacts':[{'id':1}]}`, `{'contacts':[{'id':1,'pin':'CANARY1'}]}`, 1},
		{patch + "?updateMask=name,billing.city", "", billing, `{'billing':{'city':'b'}}`, `{'billing':{'city':'b'}}`, 0},
		{patch + "?updateMask=name,taxId", "", billing, `{'name':'b'}`, refused, 0},
		{patch + "?updateMask=billing", "", billing, `{'name':'b'}`, refused, 0},
		{patch + "?updateMask=*", "", billing, `{'name':'b'}`, refused, 0},
		{patch, jsonPatch, billing, `[{'op':'replace','path':'/billing/city','value':'b'}]`, `[{'op':'replace','path':'/billing/city','value':'b'}]`, 0},
		{patch, jsonPatch, contacts, `[{'op':'remove','path':'/contacts/0'},{'op':'add','path':'/contacts/-','value':{}}]`, `[{'op':'remove','path':'/contacts/0'},{'op':'add','path':'/contacts/-','value':{}}]`, 0},
		{patch, jsonPatch, billing, `[{'op':'replace','path':'/billing','value':{}}]`, refused, 0},
		{"POST /customers/1", "", billing, `{'billing':{}}`, `{'billing':{'iban':'CANARY'}}`, 1},
		{"POST /customers/1/update", "", billing, `{'update_mask':'billing','customer':{}}`, refused, 0},
		{"POST /customers/1/update", "", billing, `{'update_mask':'name','customer':{}}`, `{'update_mask':'name','customer':{}}`, 0},
		{patch, "", contacts, `{'Operations':[{'op':'Replace','path':'contacts','value':[]}]}`, refused, 0},
		{patch, "", billing, `{'Operations':[{'op':'replace','value':{'name':'b'}}]}`, `{'Operations':[{'op':'replace','value':{'name':'b'}}]}`, 0},
		{patch, jsonPatch, billing, `[{'op':'remove','path':'/billing'}]`, refused, 0},
		{patch, jsonPatch, billing, `[{'op':'copy','from':'/billing','path':'/labels'}]`, refused, 0},
	} {
		api = recordAPI{record: c.record}
		ctx, session := k.open(owner)
		result := sendWithBody(ctx, session, c.request, c.contentType, c.body)
		isRefused := result.Err != nil && !result.Sent && strings.Contains(result.Err.Message, "could erase a hidden field")
		if api.stored != toJSON(c.want) || isRefused != (c.want == refused) || api.readCount != c.readCount {
			t.Errorf("%+v\nstored %s after %d reads: %v", c, api.stored, api.readCount, result.Err)
		}
		if strings.Contains(fmt.Sprint(result.Err), "CANARY") || result.Response != nil && strings.Contains(string(result.Response.Body), "CANARY") {
			t.Errorf("%+v revealed a hidden value: %+v", c, result)
		}
	}
}

func TestTheReadBeforeAWrite(t *testing.T) {
	api := recordAPI{record: `{'tax_id':'CANARY'}`, writeStatus: http.StatusUnprocessableEntity}
	k := newFixtureFor(t, "testdata/hidden.yaml", api.serve)
	ctx, session := k.open(owner)
	result := sendWithBody(ctx, session, "PUT /customers/1?version=2&fields=name", "", `{}`)
	if api.readQuery != "version=2" || result.Status() != api.writeStatus || strings.Contains(result.Err.Message+string(result.Response.Body), "CANARY") || session.Counters().Sent != 2 {
		t.Errorf("read with %q, and got %v", api.readQuery, result.Err)
	}
	api = recordAPI{}
	ctx, session = k.open(access.Caller{Credential: "key:b", Workspace: "acme", Scopes: []string{"write"}})
	if result := sendWithBody(ctx, session, "PUT /customers/1", "", `{}`); outcome(result) != errcode.InvalidRequest || api != (recordAPI{}) {
		t.Errorf("without the scope to read: %v, and the API saw %+v", result.Err, api)
	}
}

func TestARedactedSecretIsNotWrittenBack(t *testing.T) {
	const secret = "tok_9f8e7d6c5b4a39281706"
	var api recordAPI
	k := newFixtureFor(t, "testdata/hidden.yaml", api.serve, "API_SECRET_HEADER=Authorization", "API_SECRET=Bearer "+secret)
	inBase64 := `{'file':'` + base64.StdEncoding.EncodeToString([]byte("token: "+secret)) + `'}`
	for _, c := range []struct {
		record, request, body string // an empty body writes back what was read
		isSameRun, wantSent   bool
	}{
		{`{'token':'` + secret + `'}`, "PUT /settings", ``, true, false},
		{`{'token':'` + secret + `'}`, "PUT /settings", ``, false, false},
		{`{'token':'` + secret + `'}`, "POST /notes", ``, true, false},
		{`{'url':'https://hooks.example/?token=` + secret + `'}`, "POST /notes", ``, false, false},
		{inBase64, "PUT /settings", ``, false, false},
		{`{'tax_id':'` + secret + `'}`, "PUT /customers/1", `{}`, false, false},
		{`{'log':'token=[redacted]'}`, "PUT /settings", ``, true, true},
		{`{}`, "POST /notes", `{'name':'[redacted]','text':'I sent token=[redacted] to it'}`, true, true},
	} {
		api = recordAPI{record: c.record}
		ctx, session := k.open(owner)
		read := sendWithBody(ctx, session, "GET /settings", "", "")
		if !c.isSameRun {
			ctx, session = k.open(owner)
		}
		result := sendWithBody(ctx, session, c.request, "", cmp.Or(c.body, string(read.Response.Body)))
		if result.Sent != c.wantSent || (api.stored != "") != c.wantSent || !c.wantSent && outcome(result) != errcode.InvalidRequest {
			t.Errorf("%+v: stored %q, %v", c, api.stored, result.Err)
		}
	}
}
