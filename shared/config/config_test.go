package config

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEmptyMeansDefault(t *testing.T) {
	s, err := Load([]string{"CODEMODE_RUN_TIMEOUT=", "CODEMODE_MAX_REQUESTS=", "CODEMODE_ALLOWED_ORIGINS=", "CODEMODE_KEY=for the command line"})
	if err != nil || s.RunTimeout != 30*time.Second || s.MaxRequests != 100 || s.DirectAPI || len(s.AllowedOrigins) != 0 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestGoodSettings(t *testing.T) {
	s, err := Load([]string{"AWS_SAM_LOCAL=true", "CODEMODE_API_URL=http://host.docker.internal:1/v1", "CODEMODE_ALLOWED_ORIGINS=https://A.example/, http://localhost:6274"})
	if err != nil || !slices.Equal(s.AllowedOrigins, []string{"https://a.example", "http://localhost:6274"}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestSignInNeedsGroupsAndItsOwnClient(t *testing.T) {
	environ := []string{"CODEMODE_OAUTH_ISSUER=https://id.example", "CODEMODE_APPROVER_CLIENT_ID=page", "CODEMODE_APPROVER_GROUPS=Finance Team, legal,"}
	if s, err := Load(environ); err != nil || !slices.Equal(s.ApproverGroups, []string{"Finance Team", "legal"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	for variable, want := range map[string]string{"CODEMODE_APPROVER_GROUPS= ,": "needs CODEMODE_APPROVER_GROUPS", "CODEMODE_OAUTH_AUDIENCE=page": "must differ"} {
		if _, err := Load(append(environ, variable)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for _, setting := range []string{
		"RUN_TIMEOUT=30", "RUN_TIMEOUT=-1s", "MAX_REQUESTS=0", "MAX_REQUESTS=many", "DIRECT_API=yes", "MAX_RESULT_BYTES=9000000",
		"API_URL=api.example", "API_URL=http://api.example", "API_URL=https://me:hunter2@api.example", "API_URL=https://api.example?a=b",
		"OAUTH_ISSUER=https://id.example", "OAUTH_AUDIENCE=x", "OAUTH_WORKSPACE_CLAIM=org", "OAUTH_ADVERTISED_PREFIX=api://a/", "API_SECRET_HEADER=X-Key",
		"ALLOWED_ORIGINS=*", "RUN_TIMOUT=5s", "APPROVER_CLIENT_ID=page", "APPROVER_GROUPS=finance",
		"APPROVAL_WEBHOOK_URL=hooks.example/hunter2", "APPROVAL_WEBHOOK_URL=http://hooks.example/hunter2",
	} {
		name, _, _ := strings.Cut(Prefix+setting, "=")
		if _, err := Load([]string{Prefix + setting}); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", setting, err)
		}
	}
}
