package gate

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
)

// authorize refuses an operation that is not this caller's to call.
func (a *API) authorize(caller *access.Caller, op *contract.Operation) *Error {
	switch caller.Check(a.Index.Info().Isolation, op.Rule) {
	case access.Allowed:
		return nil
	case access.WrongWorkspace:
		return Errorf(errcode.WrongWorkspace, "this deployment has the one workspace %q, and the credential belongs to %q", access.DefaultWorkspace, caller.Workspace)
	case access.ReadOnly:
		return Errorf(errcode.ReadOnly, "%s is a write, and this endpoint is read-only", a.qualify(op.String()))
	default:
		return Errorf(errcode.InsufficientScope, "%s needs a scope that this credential lacks: %s", a.qualify(op.String()), strings.Join(access.QualifyScopes(a.Name, caller.ListMissingScopes(op.Rule)), " and "))
	}
}

// confine refuses a call in which the workspace parameter, under any of its names, is anything but the caller's workspace.
func (s *Session) confine(api *API, op *contract.Operation, bound *bind.Binding) *Error {
	info, workspace := api.Index.Info(), s.Actor.Caller.Workspace
	if info.Isolation != contract.ByParameter || op.Shared {
		return nil
	}
	for _, name := range info.WorkspaceParameters {
		// Only a name that the operation declares is sure to be read, so each of those is needed.
		declared := slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool {
			return p.Name == name && p.In != contract.InCookie || p.In == contract.InHeader && strings.EqualFold(p.Name, name)
		})
		if input := bound.Values(name); (declared || len(input) > 0) && (len(input) != 1 || input[0] != workspace) {
			return Errorf(errcode.WrongWorkspace, "%s needs the parameter %s exactly once, set to this credential's workspace %q", api.qualify(op.String()), name, workspace)
		}
		// Many servers merge the body into the parameters, and some let it win.
		for field, input := range bound.Fields() {
			if bind.ReadsAs(field, name) && input.Text() != workspace {
				return Errorf(errcode.WrongWorkspace, "the body's %s must be this credential's workspace %q", truncate(field), workspace)
			}
		}
	}
	return nil
}
