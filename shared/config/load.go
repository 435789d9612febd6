package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// Load reads settings from an environment such as os.Environ returns. Its error names each invalid one.
// It requires none, and leaves those of named APIs to ForAPI.
func Load(environ []string) (*Settings, error) {
	variables := env.ToMap(environ)
	s := Settings{variables: variables}
	if err := parse(&s, variables, Prefix); err != nil {
		return nil, err
	}
	normalizeOrigins(s.AllowedOrigins)
	normalizeOrigins(s.DownloadOrigins)
	for _, list := range []*[]string{&s.OAuthScopeClaims, &s.OAuthAdvertisedScopes, &s.OAuthNameClaims, &s.ApproverScopes} {
		*list = strings.Fields(strings.Join(*list, " "))
	}
	s.ApproverGroups = trimItems(s.ApproverGroups)
	problems := slices.Concat(findMisspellings(variables, Prefix, Fields[Settings]()), checkNumbers(s, Prefix), s.API.check(variables, Prefix), s.check())
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &s, nil
}

// parse fills settings from the variables that start with prefix.
func parse[T Settings | API](settings *T, variables map[string]string, prefix string) error {
	err := env.ParseWithOptions(settings, env.Options{Environment: variables, Prefix: prefix})
	failures, ok := errors.AsType[env.AggregateError](err)
	if !ok {
		return err
	}
	var problems []error
	for _, failure := range failures.Errors {
		if parseError, ok := errors.AsType[env.ParseError](failure); ok {
			field, _ := reflect.TypeFor[T]().FieldByName(parseError.Name)
			variable := prefix + field.Tag.Get("env")
			failure = fmt.Errorf("%s: %q is not a value such as %s", variable, variables[variable], field.Tag.Get("envDefault"))
		}
		problems = append(problems, failure)
	}
	return errors.Join(problems...)
}

func isSAMLocal(variables map[string]string) bool { return variables["AWS_SAM_LOCAL"] == "true" }

func normalizeOrigins(origins []string) {
	for i, origin := range origins {
		origins[i] = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(origin), "/"))
	}
}

// findMisspellings finds variables that are one typo away from a setting, which would otherwise keep its default unnoticed.
func findMisspellings(variables map[string]string, prefix string, fields []reflect.StructField) (problems []error) {
	var known []string
	for _, field := range fields {
		known = append(known, field.Tag.Get("env"))
	}
	for variable := range variables {
		rest, hasPrefix := strings.CutPrefix(variable, prefix)
		if !hasPrefix || slices.Contains(known, rest) {
			continue
		}
		_, apiSetting := cutAPISetting(variable) // CODEMODE_HR_API_URL is no typo of CODEMODE_API_URL
		if suggestion, ok := spelling.FindNearest(rest, known); ok && apiSetting == "" {
			problems = append(problems, fmt.Errorf("%s is not a setting; did you mean %s%s?", variable, prefix, suggestion))
		}
	}
	return problems
}

// maxValues keeps what goes into one answer within Lambda's 6 MB, after JSON escaping or base64.
var maxValues = map[string]int64{"MaxResultBytes": 1 << 20, "MaxLogBytes": 256 << 10, "MaxDirectBodyBytes": 4 << 20, "MaxBodyBytes": 256 << 20}

func checkNumbers[T Settings | API](settings T, prefix string) (problems []error) {
	for _, field := range Fields[T]() {
		v, variable := reflect.ValueOf(settings).FieldByIndex(field.Index), prefix+field.Tag.Get("env")
		if !v.CanInt() {
			continue
		}
		if v.Int() < 0 || v.Int() == 0 && field.Name != "MaxSnapshots" {
			problems = append(problems, fmt.Errorf("%s must be more than 0", variable))
		}
		if maxValue, capped := maxValues[field.Name]; capped && v.Int() > maxValue {
			problems = append(problems, fmt.Errorf("%s must be at most %d", variable, maxValue))
		}
	}
	return problems
}

func (s *Settings) check() []error {
	const issuer = Prefix + "OAUTH_ISSUER"
	return slices.Concat(
		checkPlanTTL(s.PlanTTL),
		checkURL(Prefix+"PUBLIC_URL", s.PublicURL, isSAMLocal(s.variables)),
		checkURL(issuer, s.OAuthIssuer, isSAMLocal(s.variables)),
		checkOrigins(Prefix+"ALLOWED_ORIGINS", s.AllowedOrigins),
		checkDependency(issuer, s.OAuthIssuer, Prefix+"OAUTH_AUDIENCE or "+Prefix+"APPROVER_CLIENT_ID", s.OAuthAudience+s.ApproverClientID),
		checkDependency(Prefix+"OAUTH_AUDIENCE", s.OAuthAudience, issuer, s.OAuthIssuer),
		checkDependency(Prefix+"OAUTH_WORKSPACE_CLAIM", s.OAuthWorkspaceClaim, issuer, s.OAuthIssuer),
		checkDependency(Prefix+"OAUTH_SCOPE_PREFIX", s.OAuthScopePrefix, issuer, s.OAuthIssuer),
		checkDependency(Prefix+"OAUTH_ADVERTISED_PREFIX", s.OAuthAdvertisedPrefix, issuer, s.OAuthIssuer),
		s.checkApprovers(),
		s.checkWebhook(),
	)
}

func checkPlanTTL(ttl time.Duration) []error {
	if ttl > 7*24*time.Hour {
		return []error{fmt.Errorf("%sPLAN_TTL must be at most 168h, the time for which a run is kept", Prefix)}
	}
	return nil
}

// checkURL leaves the value out of its messages, since an invalid one may hold a password.
func checkURL(variable, value string, allowHTTP bool) []error {
	if value == "" {
		return nil
	}
	switch u, err := url.Parse(value); {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return []error{fmt.Errorf("%s must be a full URL, such as https://api.example.com/v1", variable)}
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return []error{fmt.Errorf("%s must have no user, query or fragment", variable)}
	case u.Scheme == "http" && !allowHTTP && !IsLoopback(u.Hostname()):
		return []error{fmt.Errorf("%s must be https, or http on loopback", variable)}
	}
	return nil
}

func checkOrigins(variable string, origins []string) (problems []error) {
	for _, origin := range origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host {
			problems = append(problems, fmt.Errorf("%s: %q is not an origin such as https://app.example.com", variable, origin))
		}
	}
	return problems
}

// checkDependency refuses a variable that is set without the one that it requires.
func checkDependency(variable, value, required, requiredValue string) []error {
	if value != "" && requiredValue == "" {
		return []error{fmt.Errorf("%s needs %s", variable, required)}
	}
	return nil
}

// IsLoopback reports whether a host name or address, without a port, is this machine's own.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
