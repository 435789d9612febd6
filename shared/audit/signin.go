package audit

import (
	"log/slog"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

// SignIn logs that the issuer authenticated a user on the approvals page, and whether that user was given a session.
func (l *Log) SignIn(user *access.Caller, outcome errcode.Code) {
	record := Actor{Caller: user}.record("sign_in")
	record.AddAttrs(slog.String("name", user.Name), slog.Any("groups", user.Groups), slog.String("outcome", string(outcome)))
	l.write(record, nil)
}
