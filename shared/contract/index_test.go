package contract

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

// fill sets every field, so that one which the codec forgets fails the round trip.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int:
		v.SetInt(int64(random.IntN(1 << 20)))
	case reflect.Uint8:
		v.SetUint(uint64(random.IntN(3)))
	case reflect.Uint32:
		v.SetUint(uint64(random.Uint32()))
	case reflect.String:
		v.SetString(fmt.Sprint("/é", random.IntN(50)))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), random)
		fill(v.Index(1), random)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[value.Value]() {
			v.Set(reflect.ValueOf(valuetest.Parse(`[1.50, {"a": null}]`)))
			return
		}
		for _, field := range v.Fields() {
			fill(field, random)
		}
	}
}

func randomDocument(seed uint64) *Document {
	doc := new(Document)
	fill(reflect.ValueOf(doc).Elem(), rand.New(rand.NewPCG(seed, 0)))
	for i, op := range doc.Operations {
		op.ID, op.Group = OperationID(i), i
	}
	return doc
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(20) {
		doc := randomDocument(seed)
		data := Encode(doc)
		if !bytes.Equal(data, Encode(randomDocument(seed))) {
			t.Fatal("one document gave two indexes")
		}
		index, err := Open(string(data))
		if err != nil {
			t.Fatal(err)
		}
		got := &Document{Info: *index.Info(), Hidden: doc.Hidden, Search: index.Search()}
		for id := range OperationID(index.Len()) {
			got.Operations = append(got.Operations, index.Operation(id))
			got.Schemas = append(got.Schemas, index.Schema(Ref(id)))
		}
		if !reflect.DeepEqual(got, doc) {
			t.Fatalf("seed %d: the document changed on its way through the index", seed)
		}
	}
}

func TestOpenDoesNotGrowWithTheContract(t *testing.T) {
	allocations := func(size int) float64 {
		doc := &Document{}
		for i := range size {
			doc.Operations = append(doc.Operations, &Operation{Route: Route{"GET", fmt.Sprint("/", i)}})
			doc.Schemas = append(doc.Schemas, &Schema{})
		}
		data := string(Encode(doc))
		return testing.AllocsPerRun(5, func() { _, _ = Open(data) })
	}
	if small, large := allocations(1), allocations(5000); large != small {
		t.Errorf("Open allocates %v times for one operation, and %v times for 5000", small, large)
	}
}

func TestConcurrentReadersShareRecords(t *testing.T) {
	index := indexOf(t, sampleRoutes...)
	var found [8]*Operation
	var readers sync.WaitGroup
	for i := range found {
		readers.Go(func() {
			match, _ := index.Match("GET", "/notes/1", "")
			found[i] = match.Operation
		})
	}
	readers.Wait()
	for _, op := range found {
		if op == nil || op != found[0] {
			t.Fatalf("readers got %v", found)
		}
	}
}

func TestWhatIsMissingAllowsNothing(t *testing.T) {
	index := indexOf(t, "GET /a")
	if rule := index.Operation(7).Rule; !rule.Write || len(rule.Scopes) == 0 || !index.Schema(7).Never {
		t.Errorf("got the rule %v and the schema %v", rule, index.Schema(7))
	}
}

func readEverything(t *testing.T, data string) {
	index, err := Open(data)
	if err != nil {
		return
	}
	index.Search()
	for id := range OperationID(min(index.Len(), 50) + 1) {
		if index.Operation(id) == nil || index.Schema(Ref(id)) == nil {
			t.Fatal("got nil")
		}
		route := index.Route(id)
		_, _ = index.Match(route.Method, route.Path, "a=b")
		_, _ = index.MakeRelative("/v1" + route.Path)
	}
}

func TestDamagedIndex(t *testing.T) {
	data := Encode(randomDocument(1))
	for i := range data {
		if _, err := Open(string(data[:i])); err == nil {
			t.Fatalf("an index cut to %d of its %d bytes was opened", i, len(data))
		}
		for _, wrong := range []byte{0, 1, 0x7f, 0xff} {
			damaged := bytes.Clone(data)
			damaged[i] = wrong
			readEverything(t, string(damaged))
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(string(Encode(randomDocument(1))))
	f.Add(string(Encode(&Document{Operations: []*Operation{{Route: Route{"GET", "/a/{b+}/c.{d}?e=f"}}}, Hidden: []Route{{"GET", "/a/b"}}})))
	f.Fuzz(readEverything)
}
