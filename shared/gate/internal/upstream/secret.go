package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"golang.org/x/sync/singleflight"

	"github.com/codemode-lambda/codemode/shared/config"
)

const (
	// secretLife is how long a rotated secret's old value may still be sent.
	secretLife = time.Minute
	// failureTTL is how soon a secret that was corrected or restored is noticed.
	failureTTL = 5 * time.Second
	// maxStaleAge is how long after it was last read a value may be sent during an outage of Secrets Manager.
	maxStaleAge   = 15 * time.Minute
	secretTimeout = 2 * time.Second
)

// secretSource keeps the credential of an API outside IAM.
type secretSource struct {
	settings *config.API
	fetch    func(context.Context) (string, error)
	logError func(error)
	fetching singleflight.Group
	last     atomic.Pointer[secretVersion]
}

// secretVersion is one value of the secret, and what it means.
type secretVersion struct {
	text       string
	credential *credential
	err        error
	readAt     time.Time
	expiresAt  time.Time
}

// newSecretSource refuses a malformed secret at once if the settings hold it.
func newSecretSource(settings *config.API, awsConfig aws.Config, logError func(error)) (*secretSource, error) {
	s := &secretSource{settings: settings, logError: logError}
	if settings.APISecret != "" {
		s.fetch = func(context.Context) (string, error) { return settings.APISecret, nil }
		_, err := s.current(context.Background())
		return s, err
	}
	if parsed, err := arn.Parse(settings.APISecretARN); err == nil { // else it is a name in this region
		awsConfig.Region = parsed.Region
	}
	client := secretsmanager.NewFromConfig(awsConfig)
	s.fetch = func(ctx context.Context) (string, error) {
		out, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &settings.APISecretARN})
		if err != nil {
			return "", fmt.Errorf("reading %s: %w", settings.Variable("API_SECRET_ARN"), err)
		}
		return aws.ToString(out.SecretString), nil
	}
	return s, nil
}

// current returns what the secret now says.
func (s *secretSource) current(ctx context.Context) (*credential, error) {
	if last := s.last.Load(); last != nil && wallClock().Before(last.expiresAt) {
		return last.credential, last.err
	}
	return share(ctx, &s.fetching, secretTimeout, s.refresh)
}

// refresh reads the secret again. Only an outage lets the last value serve: a secret that was deleted, denied or
// made malformed may have been meant to take rights away.
func (s *secretSource) refresh(ctx context.Context) (*credential, error) {
	text, err := s.fetch(ctx)
	now, last := wallClock(), s.last.Load()
	isUsable := last != nil && last.err == nil
	next := secretVersion{text: text, readAt: now, expiresAt: now.Add(secretLife)}
	switch {
	case err == nil && isUsable && text == last.text:
		next.credential = last.credential // with its tokens
	case err == nil:
		next.credential, next.err = parseSecret(s.settings, text)
	case isOutage(err) && isUsable && next.expiresAt.Sub(last.readAt) <= maxStaleAge:
		next.text, next.credential, next.readAt = last.text, last.credential, last.readAt
		s.logError(fmt.Errorf("the secret's value from %s is still in use, for at most %s after that: %w", last.readAt.UTC().Format(time.RFC3339), maxStaleAge, err))
	case isOutage(err) && last == nil:
		return nil, err
	default:
		next.err = err
		if isUsable {
			s.logError(fmt.Errorf("the secret's last value is no longer in use: %w", err))
		}
	}
	if next.err != nil {
		next.expiresAt = now.Add(failureTTL)
	}
	s.last.Store(&next)
	return next.credential, next.err
}

// isOutage is false if Secrets Manager refused the call, as it does for a secret that is deleted or denied, or whose key is disabled.
func isOutage(err error) bool {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary {
		return true
	}
	status := response.HTTPStatusCode()
	return status/100 != 4 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

// share makes one fetch for all who ask at once. Each waits only as long as its own context allows.
func share[T any](ctx context.Context, group *singleflight.Group, timeout time.Duration, fetch func(context.Context) (*T, error)) (*T, error) {
	done := group.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		return fetch(ctx)
	})
	select {
	case result := <-done:
		return result.Val.(*T), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// wallClock drops the monotonic reading, which need not advance while the process is frozen.
func wallClock() time.Time { return time.Now().Round(0) }
