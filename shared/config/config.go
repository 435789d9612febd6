// Package config reads the settings, for the function, dev and keys alike.
package config

import (
	"time"
)

// Prefix starts the name of every setting.
const Prefix = "CODEMODE_"

// Settings are the environment variables under Prefix. An empty one takes its default.
type Settings struct {
	// API is the unnamed API's. ForAPI returns any API's.
	API

	Table string `env:"TABLE"`

	// Bucket holds paused runs. Without one, no run can be resumed.
	Bucket string `env:"BUCKET"`

	DirectAPI      bool     `env:"DIRECT_API" envDefault:"false"`
	PublicURL      string   `env:"PUBLIC_URL"`
	AllowedOrigins []string `env:"ALLOWED_ORIGINS"`
	AuditPaths     bool     `env:"AUDIT_PATHS" envDefault:"false"`

	OAuthIssuer           string   `env:"OAUTH_ISSUER"`
	OAuthAudience         string   `env:"OAUTH_AUDIENCE"`
	OAuthSubjectClaim     string   `env:"OAUTH_SUBJECT_CLAIM" envDefault:"sub"`
	OAuthNameClaims       []string `env:"OAUTH_NAME_CLAIMS" envDefault:"name,preferred_username,email"`
	OAuthWorkspaceClaim   string   `env:"OAUTH_WORKSPACE_CLAIM"`
	OAuthScopePrefix      string   `env:"OAUTH_SCOPE_PREFIX"`
	OAuthAdvertisedPrefix string   `env:"OAUTH_ADVERTISED_PREFIX"`
	OAuthScopeClaims      []string `env:"OAUTH_SCOPE_CLAIMS" envDefault:"scope,scp"`
	OAuthAdvertisedScopes []string `env:"OAUTH_ADVERTISED_SCOPES" envDefault:"*"`
	OAuthAllowAtHash      bool     `env:"OAUTH_ALLOW_AT_HASH" envDefault:"false"`

	ApproverClientID    string   `env:"APPROVER_CLIENT_ID"`
	ApproverGroups      []string `env:"APPROVER_GROUPS"`
	ApproverGroupsClaim string   `env:"APPROVER_GROUPS_CLAIM" envDefault:"groups"`
	ApproverScopes      []string `env:"APPROVER_SCOPES" envDefault:"openid,profile,email"`

	// ApprovalWebhookURL is a secret, so it has no template parameter. A stack sets ApprovalWebhookSecretARN.
	ApprovalWebhookURL       string `env:"APPROVAL_WEBHOOK_URL"`
	ApprovalWebhookSecretARN string `env:"APPROVAL_WEBHOOK_SECRET_ARN"`

	RunTimeout         time.Duration `env:"RUN_TIMEOUT" envDefault:"30s"`
	MaxProgramBytes    int           `env:"MAX_PROGRAM_BYTES" envDefault:"65536"`
	MaxRequests        int           `env:"MAX_REQUESTS" envDefault:"100"`
	MaxResultBytes     int           `env:"MAX_RESULT_BYTES" envDefault:"262144"`
	MaxLogLines        int           `env:"MAX_LOG_LINES" envDefault:"200"`
	MaxLogBytes        int           `env:"MAX_LOG_BYTES" envDefault:"32768"`
	MaxMemoryBytes     int           `env:"MAX_MEMORY_BYTES" envDefault:"536870912"`
	MaxBodyBytes       int           `env:"MAX_BODY_BYTES" envDefault:"10485760"`
	MaxRunBodyBytes    int           `env:"MAX_RUN_BODY_BYTES" envDefault:"134217728"`
	MaxDirectBodyBytes int           `env:"MAX_DIRECT_BODY_BYTES" envDefault:"4194304"`
	MaxSteps           int           `env:"MAX_STEPS" envDefault:"50"` // 1 turns resuming off
	MaxRunRequests     int           `env:"MAX_RUN_REQUESTS" envDefault:"5000"`
	MaxStoredBytes     int           `env:"MAX_STORED_BYTES" envDefault:"33554432"`
	MaxSnapshots       int           `env:"MAX_SNAPSHOTS" envDefault:"1000"` // 0 turns snapshots off
	PlanTTL            time.Duration `env:"PLAN_TTL" envDefault:"72h"`
	RequestsPerMinute  int           `env:"REQUESTS_PER_MINUTE" envDefault:"600"`
	RunsPerMinute      int           `env:"RUNS_PER_MINUTE" envDefault:"60"`

	// MetricsNamespace turns on metrics in CloudWatch's embedded format.
	MetricsNamespace string `env:"METRICS_NAMESPACE"`

	variables map[string]string // the environment, from which ForAPI reads
}
