package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func loadValid(t *testing.T, environ ...string) *Settings {
	t.Helper()
	s, err := Load(environ)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestANamedAPIInheritsOnlyTheConcurrencyLimit(t *testing.T) {
	s := loadValid(t, "CODEMODE_API_URL=https://a.example", "CODEMODE_API_SECRET_ARN=a", "CODEMODE_DOWNLOAD_ORIGINS=https://files.example",
		"CODEMODE_MAX_CONCURRENT_REQUESTS=80", "CODEMODE_HR_V2_API_URL=https://hr.example", "CODEMODE_HR_API_URL=https://old.example", "CODEMODE_SIGNING_REGION=")
	want := &API{apiName: "hr-v2", APIURL: "https://hr.example", MaxConcurrentRequests: 80}
	if got, err := s.ForAPI("hr-v2"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	wantIgnored := []string{"CODEMODE_API_SECRET_ARN", "CODEMODE_API_URL", "CODEMODE_DOWNLOAD_ORIGINS", "CODEMODE_HR_API_URL"}
	if got := s.IgnoredVariables([]string{"hr-v2"}); !slices.Equal(got, wantIgnored) {
		t.Errorf("ignored %v", got)
	}
}

func TestADeployedFunctionTakesNoSecretFromItsEnvironment(t *testing.T) {
	const inLambda = "AWS_LAMBDA_RUNTIME_API=127.0.0.1:9001"
	named := []string{inLambda, "CODEMODE_HR_API_URL=https://hr.example", "CODEMODE_HR_API_SECRET=hunter2"}
	if _, err := loadValid(t, named...).ForAPI("hr"); err == nil || !strings.Contains(err.Error(), "set CODEMODE_HR_API_SECRET_ARN") {
		t.Errorf("a named API gave %v", err)
	}
	if _, err := Load([]string{inLambda, "CODEMODE_API_SECRET=hunter2"}); err == nil || !strings.Contains(err.Error(), "set CODEMODE_API_SECRET_ARN") {
		t.Errorf("the unnamed API gave %v", err)
	}
	if _, err := loadValid(t, append(named, "AWS_SAM_LOCAL=true")...).ForAPI("hr"); err != nil {
		t.Errorf("sam local gave %v", err)
	}
}
