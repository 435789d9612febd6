package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// API holds the settings that each API has for itself. A named API's variables have its name after Prefix.
type API struct {
	apiName string

	APIURL          string `env:"API_URL"`
	SigningService  string `env:"SIGNING_SERVICE"`
	SigningRegion   string `env:"SIGNING_REGION"`
	APISecretHeader string `env:"API_SECRET_HEADER"`
	APISecretARN    string `env:"API_SECRET_ARN"`
	APISecret       string `env:"API_SECRET"` // dev only, so it has no template parameter
	// DownloadOrigins are where a read may be redirected to, outside the contract and without credentials.
	DownloadOrigins []string `env:"DOWNLOAD_ORIGINS"`
	// MaxConcurrentRequests bounds a run's requests in flight. A named API's own value bounds that API's share of them.
	MaxConcurrentRequests int `env:"MAX_CONCURRENT_REQUESTS" envDefault:"50"`
}

// APIPrefix returns the prefix of an API's variables: CODEMODE_BILLING_ for billing, and Prefix for the unnamed API.
func APIPrefix(name string) string {
	if name == "" {
		return Prefix
	}
	return Prefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_"
}

// Variable returns the name of one of the API's variables, such as CODEMODE_BILLING_API_URL for API_URL.
func (a *API) Variable(setting string) string { return APIPrefix(a.apiName) + setting }

// ForAPI returns an API's settings, or an error that names each invalid one.
// A named API inherits nothing from the variables without a name, except the limit on concurrent requests.
func (s *Settings) ForAPI(name string) (*API, error) {
	api, prefix := s.API, APIPrefix(name)
	var problems []error
	if name != "" {
		api = API{apiName: name}
		if err := parse(&api, s.variables, prefix); err != nil {
			return nil, err
		}
		if s.variables[prefix+"MAX_CONCURRENT_REQUESTS"] == "" {
			api.MaxConcurrentRequests = s.MaxConcurrentRequests
		}
		normalizeOrigins(api.DownloadOrigins)
		problems = slices.Concat(findMisspellings(s.variables, prefix, Fields[API]()), checkNumbers(api, prefix), api.check(s.variables, prefix))
	}
	if api.APIURL == "" {
		problems = append(problems, fmt.Errorf("%sAPI_URL must be set to the API's base URL", prefix))
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &api, nil
}

func (a *API) check(variables map[string]string, prefix string) []error {
	problems := slices.Concat(
		checkURL(prefix+"API_URL", a.APIURL, isSAMLocal(variables)),
		checkOrigins(prefix+"DOWNLOAD_ORIGINS", a.DownloadOrigins),
		checkDependency(prefix+"API_SECRET_HEADER", a.APISecretHeader, prefix+"API_SECRET_ARN", a.APISecretARN+a.APISecret),
	)
	if a.APISecret != "" && variables["AWS_LAMBDA_RUNTIME_API"] != "" && !isSAMLocal(variables) {
		problems = append(problems, fmt.Errorf("%[1]sAPI_SECRET is for dev and sam local alone; put the secret in Secrets Manager and set %[1]sAPI_SECRET_ARN", prefix))
	}
	return problems
}

// cutAPISetting splits a variable such as CODEMODE_BILLING_API_URL into its API's prefix and API_URL.
// It returns two empty strings for any variable that is not an API's setting.
func cutAPISetting(variable string) (prefix, setting string) {
	for _, field := range Fields[API]() {
		setting = field.Tag.Get("env")
		if prefix, found := strings.CutSuffix(variable, setting); found && strings.HasPrefix(prefix, Prefix) && strings.HasSuffix(prefix, "_") {
			return prefix, setting
		}
	}
	return "", ""
}

// IgnoredVariables returns the variables that are set, and are the setting of an API other than those named.
func (s *Settings) IgnoredVariables(apiNames []string) (ignored []string) {
	for variable, value := range s.variables {
		prefix, _ := cutAPISetting(variable)
		isUsed := variable == Prefix+"MAX_CONCURRENT_REQUESTS" || slices.ContainsFunc(apiNames, func(name string) bool { return APIPrefix(name) == prefix })
		if prefix != "" && value != "" && !isUsed {
			ignored = append(ignored, variable)
		}
	}
	slices.Sort(ignored)
	return ignored
}

// UsesHTTPS reports whether the URL of any API is https.
func (s *Settings) UsesHTTPS() bool {
	for variable, value := range s.variables {
		if _, setting := cutAPISetting(variable); setting == "API_URL" && strings.HasPrefix(value, "https:") {
			return true
		}
	}
	return false
}

// Fields returns the fields of Settings or API that are read from a variable, whose name is in the tag env.
func Fields[T Settings | API]() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[T]()), func(field reflect.StructField) bool { return field.Tag.Get("env") == "" })
}
