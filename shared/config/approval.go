package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// trimItems trims each item of a list whose items may have spaces inside, and drops the empty ones.
func trimItems(items []string) (trimmed []string) {
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			trimmed = append(trimmed, item)
		}
	}
	return trimmed
}

func (s *Settings) checkApprovers() []error {
	const clientID, groups = Prefix + "APPROVER_CLIENT_ID", Prefix + "APPROVER_GROUPS"
	groupList := strings.Join(s.ApproverGroups, ",")
	problems := slices.Concat(
		checkDependency(clientID, s.ApproverClientID, Prefix+"OAUTH_ISSUER", s.OAuthIssuer),
		checkDependency(clientID, s.ApproverClientID, groups, groupList),
		checkDependency(groups, groupList, clientID, s.ApproverClientID),
	)
	if s.ApproverClientID != "" && s.ApproverClientID == s.OAuthAudience {
		problems = append(problems, fmt.Errorf("%s must differ from %sOAUTH_AUDIENCE: register a client for approvers alone", clientID, Prefix))
	}
	return problems
}

func (s *Settings) checkWebhook() []error {
	const variable = Prefix + "APPROVAL_WEBHOOK_URL"
	if s.ApprovalWebhookURL == "" {
		return nil
	}
	if s.ApprovalWebhookSecretARN != "" {
		return []error{fmt.Errorf("set either %s or %sAPPROVAL_WEBHOOK_SECRET_ARN", variable, Prefix)}
	}
	if err := s.ValidateWebhookURL(s.ApprovalWebhookURL); err != nil {
		return []error{fmt.Errorf("%s %w", variable, err)}
	}
	return nil
}

// ValidateWebhookURL allows a query, where some webhooks have their token. Its error is a predicate, and omits the URL.
func (s *Settings) ValidateWebhookURL(value string) error {
	switch u, err := url.Parse(value); {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New("must be a full URL and nothing else, such as https://hooks.slack.com/services/ID")
	case u.Scheme == "http" && !isSAMLocal(s.variables) && !IsLoopback(u.Hostname()):
		return errors.New("must be https, or http on loopback")
	}
	return nil
}
