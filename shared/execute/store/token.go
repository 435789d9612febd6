// Package store keeps a run between its steps: the state of its tokens, its journal, and its record for duplicates.
//
// Table items are run#TOKEN, run#TOKEN#… (more of a step's writes) and duplicate#HASH. Objects are runs/TOKEN (the part of the journal that
// led to the token), answers/TOKEN (what resuming it gave), undo/TOKEN and abandoned/CLAIM (a claim that sent no write).
package store

import (
	"context"
	"errors"
	"time"

	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// TokenLifetime is how long a paused run can be resumed. A plan has CODEMODE_PLAN_TTL instead.
const TokenLifetime = 24 * time.Hour

// Store is safe for concurrent use.
type Store struct{ storage.Store }

// Pause is what a token stands for. Every later release must read it, to list the run's writes.
type Pause struct {
	Format    int       `json:"format,omitzero"` // storage.Format; 0 in release 0.2.0
	Run       string    `json:"run"`
	Owner     string    `json:"owner"`
	Scopes    []string  `json:"scopes"` // with which the run began
	ExpiresAt time.Time `json:"due"`
	Program   string    `json:"program"`           // its hash, by which duplicates are known
	Approval  string    `json:"approval,omitzero"` // the plan that the token waits for or applies, if that needs approval
	// Tokens are the run's so far, this one last. Each names a part of the journal.
	Tokens      []string `json:"tokens"`
	StoredBytes int      `json:"stored"` // in the bucket
	// WriteList has the writes of the step that paused, in case the journal cannot be read.
	WriteList
}

// Token is a Pause, and what became of it.
type Token struct {
	Pause
	// Claim is set once an instance has taken the step, which it will have ended by LeaseExpiresAt unless it died.
	Claim          string
	LeaseExpiresAt time.Time
	Spent          *Spent // once that step has ended
}

// Spent is what a step did, kept in case its answer is lost.
type Spent struct {
	WriteList
	// Next is the token that it gave, and NextPlan the plan that came with that token.
	Next     string `json:"next,omitzero"`
	NextPlan string `json:"next_plan,omitzero"`
}

// PartObjectName returns the name of the object that holds the journal's part for a token.
func PartObjectName(token string) string { return "runs/" + token }

func getTokenKey(token string) string { return "run#" + token }

// Issue makes a token valid. writes are those of the step that paused.
func (s Store) Issue(ctx context.Context, token string, pause Pause, writes []journal.Write) (err error) {
	if pause.WriteList, err = s.saveWrites(ctx, token+"#pause", writes); err != nil {
		return err
	}
	encoded, err := storage.EncodeJSON(pause)
	if err == nil {
		_, _, err = s.Table.Update(ctx, storage.Update{Key: getTokenKey(token), Set: dynamo.Item{"pause": encoded}, TTL: storage.Retention})
	}
	return err
}

// GetToken reads a token, expired or not. Its error may satisfy storage.IsPermanent.
func (s Store) GetToken(ctx context.Context, token string) (*Token, error) {
	item, err := s.GetItem(ctx, "run", token)
	if err != nil {
		return nil, err
	}
	t := &Token{Claim: dynamo.GetString(item["claim"]), LeaseExpiresAt: storage.DecodeTime(item["busy"])}
	return t, errors.Join(storage.DecodeJSON(item["pause"], &t.Pause), storage.DecodeJSON(item["spent"], &t.Spent))
}

// Claim takes a token's step if it is free, or if its claim is abandoned, which may be "".
func (s Store) Claim(ctx context.Context, token, claim, abandoned string, leaseExpiresAt time.Time) (isWon bool, err error) {
	isWon, _, err = s.Table.Update(ctx, storage.Update{
		Key: getTokenKey(token), Set: dynamo.Item{"claim": dynamo.String(claim), "busy": storage.EncodeTime(leaseExpiresAt)},
		Condition: "attribute_exists(#pause) AND attribute_not_exists(#spent) AND (attribute_not_exists(#claim) OR #claim = :none OR #claim = :claim OR #claim = :abandoned)",
		Values:    dynamo.Item{":none": dynamo.String(""), ":abandoned": dynamo.String(abandoned)},
	})
	return isWon, err
}

// Release gives up a claim under which no write was sent, so that the token is free again.
func (s Store) Release(ctx context.Context, token, claim string) error {
	_, _, err := s.Table.Update(ctx, storage.Update{
		Key: getTokenKey(token), Set: dynamo.Item{"claim": dynamo.String("")}, Condition: "#claim = :mine", Values: dynamo.Item{":mine": dynamo.String(claim)},
	})
	return err
}

// Fence replaces an expired claim with one that nobody holds, so that no call can take the step over once the run has
// been reported as lost. It reports false if the claim has changed.
func (s Store) Fence(ctx context.Context, token, claim string) (isFenced bool, err error) {
	isFenced, _, err = s.Table.Update(ctx, storage.Update{
		Key: getTokenKey(token), Set: dynamo.Item{"claim": dynamo.String("lost")},
		Condition: "#claim = :expired OR #claim = :claim", Values: dynamo.Item{":expired": dynamo.String(claim)},
	})
	return isFenced, err
}

// Spend records that a token's step has ended, with the writes that it sent.
func (s Store) Spend(ctx context.Context, token string, spent Spent, writes []journal.Write) (err error) {
	if spent.WriteList, err = s.saveWrites(ctx, token+"#spent", writes); err != nil {
		return err
	}
	encoded, err := storage.EncodeJSON(spent)
	if err == nil {
		_, _, err = s.Table.Update(ctx, storage.Update{Key: getTokenKey(token), Set: dynamo.Item{"spent": encoded}})
	}
	return err
}

// LoadJournal reads the journal that led to a pause. It reads only the parts that loaded lacks, and adds them to it.
// Its error may satisfy storage.IsPermanent.
func (s Store) LoadJournal(ctx context.Context, pause *Pause, loaded *Loaded) (*journal.Journal, error) {
	parts, err := storage.ReadEach(pause.Tokens[len(loaded.Parts):], func(token string) (*journal.Part, error) {
		return storage.Load[journal.Part](ctx, s.Bucket, PartObjectName(token))
	})
	if err != nil {
		return nil, err
	}
	loaded.Parts = append(loaded.Parts, parts...)
	j, err := journal.Assemble(loaded.Parts)
	if err != nil {
		return nil, errors.Join(storage.ErrCorrupt, err)
	}
	return j, nil
}
