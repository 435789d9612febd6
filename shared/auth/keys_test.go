package auth

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// fixture is an authenticator over a table with faults to inject, and a clock that moves only when told.
type fixture struct {
	*Authenticator
	t     *testing.T
	db    *dbtest.Proxy
	clock time.Time
}

func newFixture(t *testing.T, oauth OAuth) *fixture {
	t.Parallel()
	k := &fixture{t: t, db: dbtest.Start(t), clock: wallClock()}
	k.Authenticator = New(NewKeys(k.db.Client, k.db.DB.Table), oauth)
	k.now = func() time.Time { return k.clock }
	return k
}

func (k *fixture) advance(d time.Duration) { k.clock = k.clock.Add(d) }

func (k *fixture) create(key Key) (Key, string) {
	k.t.Helper()
	if key.Scopes == nil {
		key.Scopes = []string{"read"}
	}
	key, secret, err := k.keys.Create(k.t.Context(), key)
	if err != nil {
		k.t.Fatal(err)
	}
	return key, secret
}

func (k *fixture) put(item dynamo.Item) {
	k.t.Helper()
	if _, err := k.db.DB.Client.PutItem(k.t.Context(), &dynamodb.PutItemInput{TableName: &k.db.DB.Table, Item: item}); err != nil {
		k.t.Fatal(err)
	}
}

func (k *fixture) accepts(token string) access.Caller {
	k.t.Helper()
	caller, err := k.Authenticate(k.t.Context(), token)
	if err != nil {
		k.t.Fatalf("refused: %v", err)
	}
	return caller
}

func (k *fixture) rejects(token, reason string) {
	k.t.Helper()
	caller, err := k.Authenticate(k.t.Context(), token)
	if rejected, ok := errors.AsType[*Rejected](err); !ok || !strings.Contains(rejected.Reason, reason) || caller.Credential != "" {
		k.t.Errorf("got %+v and %v, want a rejection with %q", caller, err, reason)
	}
}

func (k *fixture) cannotCheck(token, cause string) {
	k.t.Helper()
	_, err := k.Authenticate(k.t.Context(), token)
	if _, rejected := errors.AsType[*Rejected](err); err == nil || rejected || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), token) {
		k.t.Errorf("got %v, want a fault with %q", err, cause)
	}
}

func TestAKeyGivesItsCaller(t *testing.T) {
	k := newFixture(t, OAuth{})
	key, secret := k.create(Key{Subject: "Zoë 山田", Workspace: "acme", Scopes: []string{"b", "*", "b"}, RequestsPerMinute: 100_000_000, RunsPerMinute: 3})
	want := access.Caller{Credential: "key:" + key.ID, Subject: "Zoë 山田", Workspace: "acme", Scopes: []string{"*", "b"}, RequestsPerMinute: 100_000_000, RunsPerMinute: 3}
	for range 3 {
		got := k.accepts(secret)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		got.Scopes[0] = "changed by the caller"
	}
	if reads := k.db.Reads.Load(); reads != 1 {
		t.Errorf("%d reads", reads)
	}

	key, secret = k.create(Key{})
	if got := k.accepts(secret); got.Subject != key.ID || got.Workspace != access.DefaultWorkspace {
		t.Errorf("the defaults gave %+v", got)
	}
}

func TestRevocationTakesUnderTenSeconds(t *testing.T) {
	for name, jump := range map[string]time.Duration{"time passes": 9 * time.Second, "the clock is set back": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, OAuth{})
			key, secret := k.create(Key{})
			k.accepts(secret)
			if err := k.keys.Revoke(t.Context(), key.ID); err != nil {
				t.Fatal(err)
			}
			k.advance(jump)
			k.rejects(secret, "revoked")
			if err := k.keys.Revoke(t.Context(), key.ID); !errors.Is(err, ErrNoSuchKey) {
				t.Errorf("revoking again: %v", err)
			}
		})
	}
}

func TestACachedKeyStillExpiresOnTime(t *testing.T) {
	k := newFixture(t, OAuth{})
	_, secret := k.create(Key{Expires: k.clock.Add(2 * time.Second)})
	k.accepts(secret)
	k.advance(2 * time.Second)
	k.rejects(secret, "expired at")
}

func TestMadeUpKeysCostLittleAndEvictNothing(t *testing.T) {
	k := newFixture(t, OAuth{})
	_, secret := k.create(Key{})
	k.accepts(secret)
	k.db.Reads.Store(0)

	k.rejects("", "no credential")
	k.rejects("wrong", "not an API key")
	k.rejects(strings.Repeat("a", 1<<20), "longer than")
	for i := len(keyPrefix); i < len(secret); i++ {
		k.rejects(secret[:i], "mistyped")
		k.rejects(secret[:i]+"_"+secret[i+1:], "mistyped")
	}
	if reads := k.db.Reads.Load(); reads != 0 {
		t.Errorf("malformed keys cost %d reads", reads)
	}

	k.accepted.Resize(2)
	k.bad.Resize(2)
	for range 10 {
		unknown := newSecret()
		k.rejects(unknown, "unknown")
		k.rejects(unknown, "unknown")
	}
	k.accepts(secret)
	if reads := k.db.Reads.Load(); reads != 10 {
		t.Errorf("ten unknown keys cost %d reads", reads)
	}
}

func TestWithoutTheTableAKeyIsNeitherGoodNorBad(t *testing.T) {
	for name, fault := range map[string]dbtest.Fault{"500": dbtest.Fail, "throttled": dbtest.Throttle, "silent": dbtest.Hang, "closed": dbtest.Drop} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, OAuth{})
			_, secret := k.create(Key{})
			k.accepts(secret)
			k.advance(trusted)
			k.db.Always(fault)
			k.cannotCheck(secret, "looking up an API key")
			k.db.Next(fault)
			k.accepts(secret)
		})
	}
}

func TestCreateRefusesWhatCouldInjectAHeader(t *testing.T) {
	k := newFixture(t, OAuth{})
	read := []string{"read"}
	bad := []Key{{}, {Scopes: []string{"a b"}}, {Scopes: []string{"a,b"}}, {Scopes: []string{""}}, {Scopes: read, RunsPerMinute: -1}}
	bad = append(bad, Key{Scopes: []string{access.Approve, "*"}}, Key{Scopes: []string{access.Approve}, Approval: true})
	for _, name := range []string{"a\r\nX-Codemode-Workspace: b", "a\x00", "a\x7f", "a\u0085b", "a\u2028b", " a", "a\t", "a\xff", strings.Repeat("a", 256)} {
		bad = append(bad, Key{Subject: name, Scopes: read}, Key{Workspace: name, Scopes: read}, Key{Scopes: []string{name}})
	}
	var many Key
	for i := range 1000 {
		many.Scopes = append(many.Scopes, fmt.Sprint("scope", i))
	}
	for _, key := range append(bad, many) {
		if _, _, err := k.keys.Create(t.Context(), key); err == nil {
			t.Errorf("created %+v", key)
		}
	}
	if writes := k.db.Writes.Load(); writes != 0 {
		t.Errorf("%d writes", writes)
	}
}

func TestCreateSurvivesALostAnswer(t *testing.T) {
	k := newFixture(t, OAuth{})
	k.db.Next(dbtest.AppliedThenFail)
	_, secret := k.create(Key{})
	k.accepts(secret)
}

// The stored form of one key, as item.go gives it. Deployed tables hold such items: do not change it.
const goldenSecret = "cmk_abcdefghijklmnopqrstuvwxyzdca2bcc7"

func goldenItem() dynamo.Item {
	return dynamo.Item{
		"pk":                  dynamo.String("key#5f407f53aeafbaa8"),
		"version":             dynamo.Number(1),
		"sha256":              dynamo.String("5f407f53aeafbaa8aa6e35ca7a3d8fd91648661e814c92379a76bf884f0928f9"),
		"subject":             dynamo.String("nightly-report"),
		"workspace":           dynamo.String("acme"),
		"scopes":              dynamo.String("batches:read glossaries:read"),
		"created":             dynamo.String("2026-01-01T09:30:00.25Z"),
		"expires":             dynamo.String("2126-01-01T00:00:00Z"),
		"ttl":                 dynamo.Number(int64(4925491200)),
		"requests_per_minute": dynamo.Number(1200),
		"runs_per_minute":     dynamo.Number(10),
	}
}

func TestTheStoredFormat(t *testing.T) {
	k := newFixture(t, OAuth{})
	key := Key{
		ID: "5f407f53aeafbaa8", Subject: "nightly-report", Workspace: "acme", Scopes: []string{"batches:read", "glossaries:read"},
		Created: time.Date(2026, 1, 1, 9, 30, 0, 250e6, time.UTC), Expires: time.Date(2126, 1, 1, 0, 0, 0, 0, time.UTC),
		RequestsPerMinute: 1200, RunsPerMinute: 10,
	}
	written := encodeKey(key, sha256.Sum256([]byte(goldenSecret)), nil)
	if diff := cmp.Diff(goldenItem(), written, cmpopts.IgnoreUnexported(types.AttributeValueMemberS{}, types.AttributeValueMemberN{})); diff != "" {
		t.Error(diff)
	}

	k.put(goldenItem())
	k.put(dynamo.Key("rate#key:a#60"))
	k.accepts(goldenSecret)
	if listed, err := k.keys.List(t.Context()); err != nil || !cmp.Equal(listed, []Key{key}) {
		t.Errorf("listed %+v, %v", listed, err)
	}
}

// The first release reads only version 1. It would let an approver call what needs no scope, and send a held write.
func TestARestrictedKeyIsStoredInVersion2(t *testing.T) {
	k := newFixture(t, OAuth{})
	for _, key := range []Key{{Approval: true}, {Scopes: []string{access.Approve}}} {
		key, secret := k.create(key)
		item, err := dynamo.Get(t.Context(), k.db.Client, k.db.DB.Table, itemPrefix+key.ID)
		if version, _ := dynamo.GetNumber(item["version"]); version != 2 {
			t.Errorf("%+v is stored in version %d: %v", key, version, err)
		}
		if caller := k.accepts(secret); caller.Approval != key.Approval || caller.IsApprover() == key.Approval {
			t.Errorf("%+v gave %+v", key, caller)
		}
	}
	item := goldenItem()
	item["version"] = dynamo.Number(2)
	k.put(item)
	k.cannotCheck(goldenSecret, "approval")
}

func TestAKeyWithGroupsIsStoredInVersion4(t *testing.T) {
	k := newFixture(t, OAuth{})
	key, secret := k.create(Key{Scopes: []string{access.Approve}, Name: "Dana Lee", Groups: []string{"security", "Finance Team", "security"}})
	item, err := dynamo.Get(t.Context(), k.db.Client, k.db.DB.Table, itemPrefix+key.ID)
	if version, _ := dynamo.GetNumber(item["version"]); version != 4 || dynamo.GetString(item["groups"]) != "Finance Team,security" {
		t.Errorf("stored version %d with groups %v: %v", version, item["groups"], err)
	}
	if caller := k.accepts(secret); caller.DisplayName() != "Dana Lee" || !cmp.Equal(caller.Groups, []string{"Finance Team", "security"}) {
		t.Errorf("got %+v", caller)
	}
	for _, invalid := range []Key{{Groups: []string{"a,b"}}, {Groups: []string{""}}, {Name: "a\nb"}} {
		invalid.Scopes = []string{access.Approve}
		if _, _, err := k.keys.Create(t.Context(), invalid); err == nil {
			t.Errorf("created %+v", invalid)
		}
	}
}

func TestOlderItemVersionsHaveNoGroups(t *testing.T) {
	k := newFixture(t, OAuth{})
	for version := 1; version <= 3; version++ {
		item := goldenItem()
		item["version"] = dynamo.Number(version)
		if version > 1 {
			item["approval"] = &types.AttributeValueMemberBOOL{}
		}
		k.put(item)
		k.advance(time.Minute)
		if caller := k.accepts(goldenSecret); caller.Groups != nil || caller.DisplayName() != "nightly-report" {
			t.Errorf("version %d gave %+v", version, caller)
		}
	}
}

func TestIsActive(t *testing.T) {
	k := newFixture(t, OAuth{})
	active, _ := k.create(Key{})
	expired, _ := k.create(Key{Expires: k.clock.Add(time.Minute)})
	revoked, _ := k.create(Key{})
	if err := k.keys.Revoke(t.Context(), revoked.ID); err != nil {
		t.Fatal(err)
	}
	k.advance(time.Minute)
	for credential, want := range map[string]bool{
		"key:" + active.ID: true, "key:" + expired.ID: false, "key:" + revoked.ID: false, "oauth:https://issuer.example#dana": true,
	} {
		if got, err := k.IsActive(t.Context(), credential); got != want || err != nil {
			t.Errorf("IsActive(%q) = %v, %v; want %v", credential, got, err, want)
		}
	}
	k.db.Always(dbtest.Fail)
	if got, err := k.IsActive(t.Context(), "key:"+active.ID); got || err == nil {
		t.Errorf("without the table: %v, %v", got, err)
	}
}

// Deployed tables hold such items too: do not change it.
const goldenSealed = "YyrIN/lnISOR9xXbsSgh+6qVadPwHVTA5kepKfwOUm8CDG7L"

func TestAKeysOwnSecret(t *testing.T) {
	k := newFixture(t, OAuth{})
	key, secret := k.create(Key{APISecret: access.NewSecret("erins-token")})
	item, err := dynamo.Get(t.Context(), k.db.Client, k.db.DB.Table, itemPrefix+key.ID)
	stored, _ := json.Marshal(item)
	if version, _ := dynamo.GetNumber(item["version"]); version != 2 || strings.Contains(string(stored), "erins") {
		t.Errorf("stored %s, %v", stored, err)
	}
	if listed, err := k.keys.List(t.Context()); err != nil || !listed[0].HasAPISecret || listed[0].APISecret.Reveal() != "" {
		t.Errorf("listed %+v, %v", listed, err)
	}
	if got := k.accepts(secret).APISecret.Reveal(); got != "erins-token" {
		t.Errorf("got %q", got)
	}

	other := goldenItem()
	other["version"], other["approval"], other[sealedSecret] = item["version"], item["approval"], item[sealedSecret]
	k.put(other)
	k.cannotCheck(goldenSecret, sealedSecret)
	other[sealedSecret] = dynamo.String(goldenSealed)
	k.put(other)
	if got := k.accepts(goldenSecret).APISecret.Reveal(); got != "recorded" {
		t.Errorf("the recorded item gave %q", got)
	}
}

// begin starts to check the golden key, and gives the outcome that several waiters agree on.
func (k *fixture) begin() (access.Caller, error) {
	k.t.Helper()
	caller, confirm, err := k.Begin(k.t.Context(), goldenSecret)
	if err != nil {
		k.t.Fatalf("refused at once: %v", err)
	}
	outcomes := make(chan error)
	for range 2 {
		go func() { outcomes <- confirm() }()
	}
	if err = <-outcomes; !errors.Is(<-outcomes, err) || !errors.Is(confirm(), err) {
		k.t.Error("confirm gave several outcomes")
	}
	return caller, err
}

func TestBeginConfirmsAStaleKey(t *testing.T) {
	k := newFixture(t, OAuth{})
	k.put(goldenItem())
	for i, wantReads := range []int64{1, 1, 2, 2} {
		if i == 2 {
			k.advance(trusted)
		}
		if caller, err := k.begin(); err != nil || caller.Workspace != "acme" || k.db.Reads.Load() != wantReads {
			t.Errorf("call %d gave %+v and %v after %d reads", i, caller, err, k.db.Reads.Load())
		}
	}
	isFault := func(err error) bool { _, rejected := errors.AsType[*Rejected](err); return err != nil && !rejected }

	k.advance(trusted)
	k.db.Always(dbtest.Fail)
	if _, err := k.begin(); !isFault(err) {
		t.Errorf("without the table: %v", err)
	}
	k.db.Next()

	narrowed := goldenItem()
	narrowed["scopes"] = dynamo.String("batches:read")
	k.put(narrowed)
	if _, err := k.begin(); !isFault(err) {
		t.Errorf("with other rights: %v", err)
	}
	if caller, err := k.begin(); err != nil || len(caller.Scopes) != 1 {
		t.Errorf("after the change: %+v, %v", caller, err)
	}

	k.advance(trusted)
	if err := k.keys.Revoke(t.Context(), "5f407f53aeafbaa8"); err != nil {
		t.Fatal(err)
	}
	if _, err := k.begin(); err == nil || isFault(err) {
		t.Errorf("revoked: %v", err)
	}
}

func TestBeginGivesNoHeadStartToABadKey(t *testing.T) {
	k := newFixture(t, OAuth{})
	_, expired := k.create(Key{Expires: k.clock.Add(time.Minute)})
	k.accepts(expired)
	k.advance(time.Minute)
	k.db.Reads.Store(0)
	for _, token := range []string{expired, newSecret(), "cmk_short"} {
		if caller, _, err := k.Begin(t.Context(), token); err == nil || caller.Credential != "" {
			t.Errorf("got %+v, %v", caller, err)
		}
	}
	if reads := k.db.Reads.Load(); reads != 2 {
		t.Errorf("%d reads", reads)
	}
}

func TestAnItemThatCannotBeReadInFullAdmitsNobody(t *testing.T) {
	k := newFixture(t, OAuth{})
	sound, _ := k.create(Key{})
	for name, attribute := range map[string]types.AttributeValue{
		"version": dynamo.Number(latestVersion + 1), "expires": dynamo.Number(5), "runs_per_minute": dynamo.String("10"),
		"requests_per_minute": dynamo.Number(0), "workspace": dynamo.String("a\nb"), "scopes": dynamo.Number(1),
	} {
		item := goldenItem()
		item[name] = attribute
		k.put(item)
		k.cannotCheck(goldenSecret, strings.TrimSuffix(name, "s"))
		if listed, err := k.keys.List(t.Context()); err == nil || !cmp.Equal(listed, []Key{sound}) {
			t.Errorf("with a bad %s, listed %+v, %v", name, listed, err)
		}
	}

	item := goldenItem()
	item["sha256"] = dynamo.String("5f407f53aeafbaa8" + strings.Repeat("0", 48))
	k.put(item)
	k.rejects(goldenSecret, "unknown")
}

func BenchmarkKnownKey(b *testing.B) {
	db := dbtest.Start(b).DB
	keys := NewKeys(db.Client, db.Table)
	_, secret, err := keys.Create(b.Context(), Key{Scopes: []string{"read"}})
	if err != nil {
		b.Fatal(err)
	}
	a := New(keys, OAuth{})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := a.Authenticate(b.Context(), secret); err != nil {
			b.Fatal(err)
		}
	}
}

func TestConcurrentCallersShareOneReadOfAKey(t *testing.T) {
	k := newFixture(t, OAuth{})
	_, secret := k.create(Key{Scopes: []string{access.Everything}})
	const callerCount = 50
	var started, finished sync.WaitGroup
	started.Add(callerCount)
	k.db.Choose(func(*http.Request) dbtest.Fault {
		started.Wait()
		return dbtest.None
	})
	for range callerCount {
		finished.Go(func() {
			started.Done()
			if _, err := k.Authenticate(t.Context(), secret); err != nil {
				t.Error(err)
			}
		})
	}
	finished.Wait()
	// A caller that misses the cache just as the shared read ends makes another.
	if readCount := k.db.Reads.Load(); readCount > callerCount/10 {
		t.Errorf("%d callers made %d reads", callerCount, readCount)
	}
}
