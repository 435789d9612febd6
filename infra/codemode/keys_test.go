package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/codemode-lambda/codemode/infra/localdb"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
)

// keysEnvironment points the keys commands at a new database, and hides the user's own AWS settings.
func keysEnvironment(t *testing.T) *localdb.DB {
	db, err := localdb.Start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "CODEMODE_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1",
		"AWS_ENDPOINT_URL": db.URL, "AWS_ENDPOINT_URL_DYNAMODB": db.URL, "CODEMODE_TABLE": db.Table,
	} {
		t.Setenv(name, value)
	}
	return db
}

func runKeys(t *testing.T, args ...string) (string, error) {
	var out bytes.Buffer
	cmd := keysCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

// keysPrints runs a command that must succeed and print each of the texts.
func keysPrints(t *testing.T, command string, texts ...string) string {
	t.Helper()
	out, err := runKeys(t, strings.Fields(command)...)
	if err != nil {
		t.Fatalf("keys %s: %v", command, err)
	}
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("keys %s did not print %q:\n%s", command, text, out)
		}
	}
	return out
}

func keysFails(t *testing.T, command, message string) {
	t.Helper()
	if out, err := runKeys(t, strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), message) || out != "" {
		t.Errorf("keys %s gave %q and %v, want an error with %q", command, out, err, message)
	}
}

func TestKeysFromCreationToRevocation(t *testing.T) {
	db := keysEnvironment(t)
	keysPrints(t, "list", "no keys")
	keysPrints(t, "list --json", "[]")

	var created struct{ ID, Key string }
	out := keysPrints(t, "create --scopes b,a --scopes c --workspace acme --subject 報告 --expires 30d --requests-per-minute 5 --runs-per-minute 2 --approval --json")
	if err := json.Unmarshal([]byte(out), &created); err != nil {
		t.Fatal(err)
	}
	caller, err := auth.New(auth.NewKeys(db.Client, db.Table), auth.OAuth{}).Authenticate(t.Context(), created.Key)
	want := access.Caller{Credential: "key:" + created.ID, Subject: "報告", Workspace: "acme", Scopes: []string{"a", "b", "c"}, RequestsPerMinute: 5, RunsPerMinute: 2, Approval: true}
	if diff := cmp.Diff(want, caller); diff != "" {
		t.Error(err, diff)
	}

	shown := keysPrints(t, "create --scopes *", "never", "only this once")
	second := strings.Fields(shown[strings.Index(shown, "cmk_"):])[0]
	listed := keysPrints(t, "list", created.ID, "acme", "a,b,c", "never", "yes") + keysPrints(t, "list --json", `"expires":"`, `"runs_per_minute":2`, `"approval":true`)
	if strings.Contains(listed, "cmk_") {
		t.Errorf("a key is listed:\n%s", listed)
	}

	keysPrints(t, "revoke "+created.ID, "Revoked "+created.ID)
	keysFails(t, "revoke "+created.ID, "no key has the ID")
	keysPrints(t, "revoke --json "+second, `"revoked":true`)
	keysPrints(t, "list", "no keys")
}

func TestKeysCreatesAnApproverWithGroups(t *testing.T) {
	keysEnvironment(t)
	keysPrints(t, "create --scopes codemode:approve --subject 00u8 --name Dana --group security --group legal,finance", "finance,legal,security", "Dana")
	keysPrints(t, "list --json", `"name":"Dana"`, `"groups":["finance","legal","security"]`)
	keysFails(t, "create --scopes codemode:approve --group=", `the group "" is empty`)
	keysFails(t, "create --scopes * --group finance", "only an approver has groups")
}

func TestKeysReadsASecretAsUsersSaveIt(t *testing.T) {
	db := keysEnvironment(t)
	file := filepath.Join(t.TempDir(), "token")
	for text, refusal := range map[string]string{
		"tok": "", "\uFEFFtok\r\n": "", "\xff\xfet\x00o\x00k\x00\r\x00\n\x00": "",
		"\n": "it is empty", "a\nb": "one line", "a\xff": "one line", strings.Repeat("a", 1<<20): "longer than",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		command := "create --scopes a --json --api-secret-file " + file
		if refusal != "" {
			keysFails(t, command, refusal)
			continue
		}
		var created struct{ Key string }
		if err := json.Unmarshal([]byte(keysPrints(t, command)), &created); err != nil {
			t.Fatal(err)
		}
		caller, err := auth.New(auth.NewKeys(db.Client, db.Table), auth.OAuth{}).Authenticate(t.Context(), created.Key)
		if got := caller.APISecret.Reveal(); got != "tok" {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	if listed := keysPrints(t, "list --json", `"api_secret":true`); strings.Contains(listed, "tok") {
		t.Error(listed)
	}
	keysFails(t, "create --scopes a --api-secret-file absent", "give a file's name")
	keysFails(t, "create --scopes a --api-secret-file=", "is empty")
}

func TestKeysRefusesBadArguments(t *testing.T) {
	keysEnvironment(t)
	for command, message := range map[string]string{
		"create":                                   "--scopes",
		"create --scopes ,":                        "--scopes",
		"create --scopes a README.md":              "quote it",
		"create --scopes a --workspace=":           "--workspace is empty",
		"create --scopes a --expires=":             "--expires is empty",
		"create --scopes a --expires 30":           "such as 12h or 30d",
		"create --scopes a --expires 99999999999d": "such as 12h or 30d",
		"create --scopes a --expires -1d":          "not in the future",
		"create --scopes a --expires 2020-01-01":   "not in the future",
		"create --scopes a --runs-per-minute 0":    "at least 1",
		"create --scopes a --subject a\x1bb":       "the subject has a control character",
		"create --scopes a --runs-per-minute 2e9":  "--runs-per-minute",
		"create --scopes a --stack=":               "--stack is empty",
		"create --scopes a,codemode:approve":       "cannot be combined",
		"list --stack=":                            "--stack is empty",
		"revoke":                                   "name one key",
		"remove":                                   "unknown command",
	} {
		keysFails(t, command, message)
	}
	keysPrints(t, "list", "no keys")
}

func TestKeysSaysWhatIsMissing(t *testing.T) {
	db := keysEnvironment(t)
	t.Setenv("CODEMODE_TABLE", "")
	keysFails(t, "list", "--stack")
	t.Setenv("CODEMODE_TABLE", "other")
	keysFails(t, "list", `no table "other"`)
	keysFails(t, "list --stack s", "no AWS region")
	keysFails(t, "list --stack s --region eu-west-1", "no AWS credentials")
	keysFails(t, "list --profile absent", "absent")
	db.Close()
	keysFails(t, "list", "connection refused")
}

func TestKeysFindsAStacksTable(t *testing.T) {
	db := keysEnvironment(t)
	stacks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		output := map[string]string{"ours": "TableName", "another": "BucketName"}[r.FormValue("StackName")]
		if output == "" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack does not exist</Message></Error></ErrorResponse>`)
			return
		}
		fmt.Fprintf(w, `<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>
			<member><OutputKey>McpUrl</OutputKey><OutputValue>https://mcp.example</OutputValue></member>
			<member><OutputKey>%s</OutputKey><OutputValue>%s</OutputValue></member>
			</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>`, output, db.Table)
	}))
	defer stacks.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_CLOUDFORMATION": stacks.URL, "CODEMODE_TABLE": "overridden",
		"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
	} {
		t.Setenv(name, value)
	}
	keysPrints(t, "create --stack ours --scopes read --subject found")
	keysPrints(t, "list --stack ours", "found")
	keysFails(t, "list --stack another", "no output TableName")
	keysFails(t, "list --stack absent", `stack "absent" in eu-west-1: Stack does not exist`)
}

func TestParseExpiry(t *testing.T) {
	now := time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2s": "2030-03-01T12:00:02Z", "1h30m": "2030-03-01T13:30:00Z", "30d": "2030-03-31T12:00:00Z",
		"2031-01-31": "2031-01-31T00:00:00Z", "2031-01-31T09:00:00+02:00": "2031-01-31T07:00:00Z",
	} {
		if got, err := parseExpiry(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}
