package approval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	// notifyTimeout bounds reading the secret and posting, together.
	notifyTimeout       = 3 * time.Second
	maxListedOperations = 10
)

// Notifier posts a message in Slack's format to the webhook that the settings name.
type Notifier struct {
	Settings *config.Settings
	AWS      aws.Config
	Log      *audit.Log
}

// Notify announces a plan whose page is at planURL. It makes one attempt, since a retry could post twice, and logs a failure.
func (n Notifier) Notify(ctx context.Context, record *Record, planURL string) {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	webhookURL, err := n.readWebhookURL(ctx)
	if err == nil {
		err = postMessage(ctx, webhookURL, formatMessage(record, planURL))
	}
	if err != nil {
		n.Log.Unavailable(fmt.Errorf("notifying the approval webhook of plan %s: %w", record.ID, err))
	}
}

// readWebhookURL reads the secret each time: plans are rare, and a rotated URL then applies at once.
func (n Notifier) readWebhookURL(ctx context.Context) (string, error) {
	const variable = config.Prefix + "APPROVAL_WEBHOOK_SECRET_ARN"
	secretID, awsConfig := n.Settings.ApprovalWebhookSecretARN, n.AWS
	if secretID == "" {
		return n.Settings.ApprovalWebhookURL, nil
	}
	if parsed, err := arn.Parse(secretID); err == nil { // else it is a name in the function's region
		awsConfig.Region = parsed.Region
	}
	secret, err := secretsmanager.NewFromConfig(awsConfig).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &secretID})
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", variable, err)
	}
	webhookURL := strings.TrimSpace(strings.TrimPrefix(aws.ToString(secret.SecretString), "\uFEFF"))
	if err := n.Settings.ValidateWebhookURL(webhookURL); err != nil {
		return "", fmt.Errorf("the secret in %s %w", variable, err)
	}
	return webhookURL, nil
}

// postMessage follows no redirect. Its error has no part of webhookURL, and not the response's body, which may echo it.
func postMessage(ctx context.Context, webhookURL, message string) error {
	body, err := json.Marshal(map[string]string{"text": message})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhookURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is invalid")
	}
	request.Header.Set("Content-Type", "application/json")
	// A kept connection would be dead after the function has been frozen.
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if urlError, ok := errors.AsType[*url.Error](err); ok { // as all of Do's errors are
		return errors.New(strings.NewReplacer(request.URL.Hostname(), "HOST").Replace(urlError.Err.Error()))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

// formatMessage uses only the requester's identity and the names of operations and rules: nothing of the program or the API's data.
func formatMessage(record *Record, planURL string) string {
	var message strings.Builder
	message.WriteString(formatUserText(cmp.Or(record.Name, record.Subject)))
	if record.Workspace != access.DefaultWorkspace {
		message.WriteString(" in the workspace " + formatUserText(record.Workspace))
	}
	fmt.Fprintf(&message, " asks for approval of %s:\n", text.FormatCount(record.Count, "write"))
	operations := slices.SortedStableFunc(slices.Values(record.Operations), func(a, b OperationCount) int { return cmp.Compare(b.Count, a.Count) })
	listedCount := min(len(operations), maxListedOperations)
	for _, operation := range operations[:listedCount] {
		fmt.Fprintf(&message, "• %d × %s\n", operation.Count, formatCode(operation.Operation))
	}
	if listedCount < len(operations) {
		fmt.Fprintf(&message, "• other operations: %d\n", len(operations)-listedCount)
	}
	for _, rule := range record.Rules { // a rule's Note is omitted, since it may quote the request
		if len(rule.Groups) > 0 {
			fmt.Fprintf(&message, "The rule %s needs %s.\n", formatCode(rule.Name), formatCode(strings.Join(rule.Groups, " or ")))
		}
	}
	if !record.Complete {
		message.WriteString("The plan is incomplete: the program may make more writes.\n")
	}
	return message.String() + "Review it at " + slackEscaper.Replace(planURL)
}

// slackEscaper escapes the characters of Slack's links and mentions, such as <!channel>.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// formatCode returns a code span, inside which no markup applies.
func formatCode(value string) string {
	return "`" + slackEscaper.Replace(strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case r != zeroWidthSpace && !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, value)) + "`"
}

const zeroWidthSpace = '\u200b'

// formatUserText is formatCode for text that a user may have chosen. Chat services detect URLs, addresses, @names and
// #channels in plain text, even in a code span, so a zero-width space follows each character that they look for.
func formatUserText(value string) string {
	var split strings.Builder
	for _, r := range value {
		split.WriteRune(r)
		if strings.ContainsRune(".。．｡:@#", r) {
			split.WriteRune(zeroWidthSpace)
		}
	}
	return formatCode(split.String())
}
