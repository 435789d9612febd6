package globals

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// installSort replaces goja's sort, which reads a comparator's -0 as "less" and so reverses the
// ties of (a, b) => -(a.n - b.n), and which merges in place at the cost of many more comparisons.
func installSort(vm *goja.Runtime, arrays *goja.Object) {
	native.Method(vm, arrays, "sort", func(call goja.FunctionCall) goja.Value {
		array := call.This.ToObject(vm)
		items, holes := sortedItems(vm, array, call.Argument(0))
		for i, item := range items {
			native.Check(array.Set(strconv.Itoa(i), item))
		}
		for i := range holes {
			native.Check(array.Delete(strconv.Itoa(len(items) + i)))
		}
		return array
	})
	native.Method(vm, arrays, "toSorted", func(call goja.FunctionCall) goja.Value {
		items, holes := sortedItems(vm, call.This.ToObject(vm), call.Argument(0))
		return native.Array(vm, append(items, slices.Repeat([]goja.Value{goja.Undefined()}, holes)...))
	})
}

// sortedItems gives an array's items in order, undefined last, and the number of its holes.
func sortedItems(vm *goja.Runtime, array *goja.Object, comparator goja.Value) (items []goja.Value, holes int) {
	compare := native.Callable(comparator)
	if compare == nil && !goja.IsUndefined(comparator) {
		panic(vm.NewTypeError("The comparison function must be either a function or undefined"))
	}
	undefineds := 0
	for i := range native.Length(array) {
		switch item := array.GetIdx(i); {
		case item == nil:
			holes++
		case goja.IsUndefined(item):
			undefineds++
		default:
			items = append(items, item)
		}
	}
	if compare == nil {
		sortAsText(vm, items)
	} else {
		pair := make([]goja.Value, 2)
		sortStably(items, func(later, earlier goja.Value) bool {
			pair[0], pair[1] = later, earlier
			return compare(goja.FunctionCall{This: goja.Undefined(), Arguments: pair}).ToFloat() < 0
		})
	}
	return append(items, slices.Repeat([]goja.Value{goja.Undefined()}, undefineds)...), holes
}

func sortAsText(vm *goja.Runtime, items []goja.Value) {
	if len(items) < 2 {
		return
	}
	type keyed struct {
		text goja.String
		item goja.Value
	}
	keys := make([]keyed, len(items))
	for i, item := range items {
		keys[i] = keyed{native.Text(vm, item), item}
	}
	sortStably(keys, func(later, earlier keyed) bool { return later.text.CompareTo(earlier.text) < 0 })
	for i, key := range keys {
		items[i] = key.item
	}
}

const (
	maxRunLength = 128
	shortRun     = 64 // under this length V8 sorts by insertion alone
	tinyRun      = 8  // and under this it does not look for items already in order
)

// sortStably sorts runs that fit the processor's cache, and merges them all in one pass. Merging them level by level
// makes the same comparisons, but loads each object from memory once for each level, which takes longer than comparing.
func sortStably[T any](items []T, before func(later, earlier T) bool) {
	spare, isSorted := make([]T, min(len(items), maxRunLength)/2), true
	var runs []*mergeNode[T]
	for run := range slices.Chunk(items, maxRunLength) {
		mergeSort(run, spare, before)
		if start := len(runs) * maxRunLength; start > 0 && isSorted {
			isSorted = !before(items[start], items[start-1])
		}
		runs = append(runs, &mergeNode[T]{run: run})
	}
	if isSorted {
		return
	}
	root, merged := newMergeTree(runs, before), make([]T, len(items))
	for i := range merged {
		merged[i] = root.run[0]
		root.advance(before)
	}
	copy(items, merged)
}

// mergeNode is a sorted run, or the merge of two nodes. Its next item is run[0], and run is empty at its end.
type mergeNode[T any] struct {
	run                 []T
	left, right, winner *mergeNode[T] // nil in a leaf; winner is the child that has the next item
}

func newMergeTree[T any](runs []*mergeNode[T], before func(later, earlier T) bool) *mergeNode[T] {
	if len(runs) == 1 {
		return runs[0]
	}
	node := &mergeNode[T]{left: newMergeTree(runs[:len(runs)/2], before), right: newMergeTree(runs[len(runs)/2:], before)}
	node.selectWinner(before)
	return node
}

func (n *mergeNode[T]) advance(before func(later, earlier T) bool) {
	if n.winner == nil {
		n.run = n.run[1:]
		return
	}
	n.winner.advance(before)
	n.selectWinner(before)
}

func (n *mergeNode[T]) selectWinner(before func(later, earlier T) bool) {
	n.winner = n.left
	if len(n.left.run) == 0 || len(n.right.run) > 0 && before(n.right.run[0], n.left.run[0]) {
		n.winner = n.right
	}
	n.run = n.winner.run
}

// mergeSort asks only what V8 asks: whether a later item goes before an earlier one. So comparators
// that never return 0, or that return a boolean, leave ties as V8 does. slices.SortStableFunc would not.
func mergeSort[T any](items, spare []T, before func(later, earlier T) bool) {
	if len(items) < shortRun {
		insertionSort(items, before)
		return
	}
	middle := len(items) / 2
	mergeSort(items[:middle], spare, before)
	mergeSort(items[middle:], spare, before)
	if !before(items[middle], items[middle-1]) {
		return
	}
	left, right := append(spare[:0], items[:middle]...), items[middle:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && before(right[0], left[0]) {
			items[i], right = right[0], right[1:]
		} else {
			items[i], left = left[0], left[1:]
		}
	}
}

// insertionSort makes V8's comparisons in V8's order, so even a comparator that contradicts itself gives its result.
func insertionSort[T any](items []T, before func(later, earlier T) bool) {
	run := 1
	if len(items) >= tinyRun {
		run = orderFirstRun(items, before)
	}
	for ; run < len(items); run++ {
		item, low, high := items[run], 0, run
		for low < high {
			if middle := (low + high) / 2; before(item, items[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(items[low+1:], items[low:run])
		items[low] = item
	}
}

// orderFirstRun counts the first items that are in order, or in reverse order, which it undoes.
func orderFirstRun[T any](items []T, before func(later, earlier T) bool) int {
	run, descending := 2, before(items[1], items[0])
	for run < len(items) && before(items[run], items[run-1]) == descending {
		run++
	}
	if descending {
		slices.Reverse(items[:run])
	}
	return run
}
