package inspect

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Rows and columns past these are counted, not drawn: the cells of a table are their product.
const (
	maxRows    = 1000
	maxColumns = 100
)

type column struct {
	heading string
	cells   map[int]string // by row
}

// Table is what console.table writes. If only is not nil, it names the columns.
func Table(vm *goja.Runtime, data *goja.Object, only []string) string {
	t := table{printer: newPrinter(vm, 0)}
	t.maxItems, t.lineWidth = 3, math.MaxInt
	var size int64
	if kind := data.ExportType(); kind == reflect.TypeFor[[][2]any]() || kind == reflect.TypeFor[[]any]() && !native.IsArray(vm, data) {
		size = native.Get(data, "size").ToInteger()
		t.addCollection(data, kind == reflect.TypeFor[[][2]any]())
	} else {
		names := data.Keys()
		size = int64(len(names))
		t.addRecords(data, names, only)
	}
	lines := t.draw()
	if rest := size - int64(t.rows); rest > 0 {
		lines = append(lines, "... "+text.FormatCount(rest, "more row"))
	}
	return strings.Join(lines, "\n")
}

type table struct {
	*printer
	columns []column
	rows    int
}

func newColumn(heading string) column { return column{heading, map[int]string{}} }

func (t *table) isFull() bool { return t.rows >= maxRows || t.exhausted() }

func (t *table) cell(value goja.Value) string {
	t.depth = 0
	if object, ok := value.(*goja.Object); ok && !t.isList(object) && len(object.Keys()) > 2 {
		t.depth = -1
	}
	return t.value(value, 0)
}

func (t *table) addCollection(data *goja.Object, isMap bool) {
	index, keys, values := newColumn("(iteration index)"), newColumn("Key"), newColumn("Values")
	t.vm.ForOf(data, func(item goja.Value) bool {
		if isMap {
			pair := item.ToObject(t.vm)
			keys.cells[t.rows], item = t.cell(native.Get(pair, "0")), native.Get(pair, "1")
		}
		index.cells[t.rows], values.cells[t.rows] = strconv.Itoa(t.rows), t.cell(item)
		t.rows++
		return !t.isFull()
	})
	t.columns = []column{index, values}
	if isMap {
		t.columns = []column{index, keys, values}
	}
}

func (t *table) addRecords(data *goja.Object, names, only []string) {
	index, values := newColumn("(index)"), newColumn("Values")
	for ; t.rows < len(names) && !t.isFull(); t.rows++ {
		index.cells[t.rows] = names[t.rows]
		item := native.Get(data, names[t.rows])
		record, isRecord := item.(*goja.Object)
		switch {
		case isRecord:
			t.addRecord(record, only)
		case only == nil:
			values.cells[t.rows] = t.cell(item)
		default:
			t.addRecord(t.vm.NewObject(), only)
		}
	}
	// As among an object's keys, headings that are numbers come first.
	slices.SortStableFunc(t.columns, func(a, b column) int { return cmp.Compare(uint64(indexOf(a.heading)), uint64(indexOf(b.heading))) })
	t.columns = slices.Insert(t.columns, 0, index)
	if len(values.cells) > 0 {
		t.columns = append(t.columns, values)
	}
}

func (t *table) addRecord(record *goja.Object, fields []string) {
	if fields == nil {
		fields = record.Keys()
	}
	for _, field := range fields {
		index := slices.IndexFunc(t.columns, func(c column) bool { return c.heading == field })
		if index < 0 {
			if index = len(t.columns); index == maxColumns {
				t.columns = append(t.columns, newColumn("... more columns"))
			}
			if index >= maxColumns {
				continue
			}
			t.columns = append(t.columns, newColumn(field))
		}
		if t.descriptor(record, t.vm.ToValue(field)) != nil {
			t.columns[index].cells[t.rows] = t.cell(native.Get(record, field))
		}
	}
}

func (t *table) draw() []string {
	widths, rules := make([]int, len(t.columns)), make([]string, len(t.columns))
	for i, c := range t.columns {
		widths[i] = displayWidth(c.heading)
		for _, cell := range c.cells {
			widths[i] = max(widths[i], displayWidth(cell))
		}
		rules[i] = strings.Repeat("─", widths[i]+2)
	}
	line := func(cellOf func(column) string) string {
		cells := make([]string, len(t.columns))
		for i, c := range t.columns {
			cells[i] = cellOf(c) + strings.Repeat(" ", widths[i]-displayWidth(cellOf(c)))
		}
		return "│ " + strings.Join(cells, " │ ") + " │"
	}
	headings := line(func(c column) string { return c.heading })
	lines := []string{"┌" + strings.Join(rules, "┬") + "┐", headings, "├" + strings.Join(rules, "┼") + "┤"}
	t.rows = min(t.rows, maxOutput/len(headings)+1) // one wide cell pads every row
	for row := range t.rows {
		lines = append(lines, line(func(c column) string { return c.cells[row] }))
	}
	return append(lines, "└"+strings.Join(rules, "┴")+"┘")
}
