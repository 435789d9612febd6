package contract

import (
	"encoding/binary"
	"slices"
	"strings"
)

// An index is the magic, a directory with the span of each table in the pool, and the pool.
// A table is a row of spans, one for each record. A span is an offset and a size, of four bytes each.
const (
	magic    = "codemode index 4\n"
	spanSize = 8
)

// The tables, in the directory's order.
const (
	infoTable = iota
	searchTable
	headTable
	operationTable
	ruleTable
	schemaTable
	keyTable   // the routes' keys, sorted
	entryTable // the route of each key
	tableCount
)

// Encode gives the index of a document. The same document always gives the same bytes.
func Encode(doc *Document) []byte {
	w := &writer{offsets: map[string]int{}}
	var tables [tableCount][]byte
	add := func(table int, record string) { tables[table] = w.appendSpan(tables[table], record) }

	add(infoTable, record(w, (*codec).info, &doc.Info))
	add(searchTable, doc.Search)
	rules := map[string]int{}
	for _, op := range doc.Operations {
		rule := record(w, (*codec).rule, &op.Rule)
		if _, known := rules[rule]; !known {
			rules[rule] = len(rules)
			add(ruleTable, rule)
		}
		add(headTable, record(w, (*codec).head, &head{op.Route, rules[rule]}))
		add(operationTable, record(w, (*codec).operation, op))
	}
	for _, schema := range doc.Schemas {
		add(schemaTable, record(w, (*codec).schema, schema))
	}
	for _, route := range keyedRoutes(doc) {
		add(keyTable, route.key)
		add(entryTable, record(w, (*codec).entry, &route.entry))
	}

	index := []byte(magic)
	for _, table := range tables {
		index = w.appendSpan(index, string(table))
	}
	return append(index, w.pool...)
}

func record[T any](w *writer, layout func(*codec, *T), of *T) string {
	c := codec{writer: w, out: make([]byte, 0, 64)}
	layout(&c, of)
	return string(c.out)
}

func (w *writer) appendSpan(dst []byte, text string) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(w.intern(text)))
	return binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
}

type keyedRoute struct {
	key string
	entry
}

func keyedRoutes(doc *Document) []keyedRoute {
	var routes []keyedRoute
	add := func(e entry) { routes = append(routes, keyedRoute{parseTemplate(e.source).key(), e}) }
	for _, route := range doc.Hidden {
		add(entry{hidden: true, method: route.Method, source: route.Path})
	}
	for id, op := range doc.Operations {
		add(entry{id: OperationID(id), method: op.Method, source: op.MarkedPath()})
	}
	slices.SortStableFunc(routes, func(a, b keyedRoute) int { return strings.Compare(a.key, b.key) })
	return routes
}
