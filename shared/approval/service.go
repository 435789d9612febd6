package approval

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// maxListed is the number of records in one page of a list.
const maxListed = 200

// Errors for approvers. Any other error of Service is a store's, and for the log.
var (
	ErrNotFound = errors.New("this workspace has no such plan")
	ErrDecided  = errors.New("this plan has been decided already, and a decision is final")
	ErrExpired  = errors.New("this plan has expired, or its run can no longer continue")
)

// Service is what approvers use. It is safe for concurrent use.
type Service struct {
	Store Store
	Log   *audit.Log
	// IsActive reports whether a requester's credential could still resume its run.
	IsActive func(ctx context.Context, credential string) (bool, error)
}

// List is a page of records, the newest first.
type List struct {
	Approvals []*Record `json:"approvals"`
	// Next is the cursor of the following page, or "".
	Next string `json:"next,omitzero"`
}

// List returns a page of the waiting or the decided plans of an approver's workspace. cursor is "" for the first.
func (s *Service) List(ctx context.Context, approver *access.Caller, isDecided bool, cursor string) (*List, error) {
	list := &List{Approvals: []*Record{}}
	if s.Store.Bucket == nil {
		return list, nil
	}
	prefix, startAfter := getListPrefix(approver.Workspace, isDecided), ""
	if cursor != "" {
		startAfter = prefix + cursor
	}
	names, err := s.Store.Bucket.List(ctx, prefix, startAfter, maxListed+1)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		_, expiresAt := parseEntryName(strings.TrimPrefix(name, prefix))
		return !isDecided && time.Now().After(expiresAt)
	})
	if len(names) > maxListed {
		names, list.Next = names[:maxListed], strings.TrimPrefix(names[maxListed-1], prefix)
	}
	records, err := storage.ReadEach(names, func(name string) (*Record, error) {
		id, _ := parseEntryName(strings.TrimPrefix(name, prefix))
		r, err := s.find(ctx, approver, id)
		if errors.Is(err, ErrNotFound) || err == nil && (r.Status != Waiting) != isDecided {
			return nil, nil
		} else if err == nil {
			r.Names = s.Store.readNames(ctx, name)
		}
		return r, err
	})
	list.Approvals = append(list.Approvals, slices.DeleteFunc(records, func(r *Record) bool { return r == nil })...)
	return list, err
}

func (s *Service) find(ctx context.Context, approver *access.Caller, id string) (*Record, error) {
	r, err := s.Store.Get(ctx, id)
	if errors.Is(err, storage.ErrNotFound) || err == nil && (!approver.IsApprover() || r.Workspace != approver.Workspace) {
		return nil, ErrNotFound
	}
	return r, err
}

// Get returns a plan's record. A waiting plan whose requester can no longer resume it is closed.
func (s *Service) Get(ctx context.Context, approver *access.Caller, id string) (*Record, error) {
	r, err := s.find(ctx, approver, id)
	if err != nil || r.Status != Waiting {
		return r, err
	}
	isActive, err := s.IsActive(ctx, r.Credential)
	if err == nil && !isActive {
		err = s.Store.Expire(ctx, r)
	}
	return r, err
}
