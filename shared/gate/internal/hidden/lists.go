package hidden

import (
	"fmt"
	"slices"

	"github.com/codemode-lambda/codemode/shared/value"
)

// This file finds which item of a record's list each item of a write stands for. An index says nothing, since
// the caller may have added, removed or reordered items.

var (
	// idKeys identify an item for good: one with another value is another item.
	idKeys = []string{"id", "_id", "uuid", "uid"}
	// nameKeys identify an item unless it was renamed.
	nameKeys = []string{"key", "name"}
)

// maxUnidentifiedItems bounds the comparison of each item with each other one.
const maxUnidentifiedItems = 1000

// findIdentity returns the first of keys that item has a string or number for, with that value, or "".
func findIdentity(item value.Value, keys []string) string {
	for _, key := range keys {
		if id := item.Get(key); id.Kind() == value.Number || id.Kind() == value.String && id.Text() != "" {
			return key + "=" + id.Text()
		}
	}
	return ""
}

func hasOtherID(input, current value.Value) bool {
	inputID, currentID := findIdentity(input, idKeys), findIdentity(current, idKeys)
	return inputID != "" && currentID != "" && inputID != currentID
}

// pairing matches the items of a write with those of the record.
type pairing struct {
	input, current []value.Value
	currentIndexes []int  // for each of input, or -1
	isPaired       []bool // for each of current
}

// pairByIdentity pairs the items whose identity is unique in both lists.
func (p *pairing) pairByIdentity(keys []string) {
	groupByIdentity := func(items []value.Value) map[string][]int {
		groups := map[string][]int{}
		for i, item := range items {
			identity := findIdentity(item, keys)
			groups[identity] = append(groups[identity], i)
		}
		delete(groups, "")
		return groups
	}
	currentGroups := groupByIdentity(p.current)
	for identity, inputs := range groupByIdentity(p.input) {
		if currents := currentGroups[identity]; len(inputs) == 1 && len(currents) == 1 && !hasOtherID(p.input[inputs[0]], p.current[currents[0]]) {
			p.pair(inputs[0], currents[0])
		}
	}
}

// pairByContent pairs the items that are unchanged, in order.
func (p *pairing) pairByContent(item position) {
	for i, input := range p.input {
		for j := 0; j < min(len(p.current), maxUnidentifiedItems) && p.currentIndexes[i] < 0; j++ {
			if !p.isPaired[j] && item.isUnchanged(input, p.current[j]) {
				p.pair(i, j)
			}
		}
	}
}

func (p *pairing) pair(inputIndex, currentIndex int) {
	if p.currentIndexes[inputIndex] < 0 && !p.isPaired[currentIndex] {
		p.currentIndexes[inputIndex], p.isPaired[currentIndex] = currentIndex, true
	}
}

// isRemoved reports whether no item of the write can stand for an unpaired item of the record.
func (p *pairing) isRemoved(item position, current value.Value) bool {
	for i, input := range p.input {
		if item.isUnchanged(input, current) || p.currentIndexes[i] < 0 && !hasOtherID(input, current) {
			return false
		}
	}
	return true
}

func (m *merger) mergeArray(item position, path string, input, current []value.Value) (value.Value, error) {
	p := pairing{input: input, current: current, currentIndexes: slices.Repeat([]int{-1}, len(input)), isPaired: make([]bool, len(current))}
	p.pairByIdentity(idKeys)
	p.pairByContent(item)
	p.pairByIdentity(nameKeys)
	for j, unpaired := range current {
		if !p.isPaired[j] && item.holdsErasable(unpaired) && !p.isRemoved(item, unpaired) {
			return value.Value{}, fmt.Errorf("the current item %s[%d] holds one, and no item of the write is known to stand for it: keep its id, or leave it unchanged", path, j)
		}
	}
	merged := slices.Clone(input)
	for i, j := range p.currentIndexes {
		if j < 0 {
			continue
		}
		var err error
		if merged[i], err = m.mergeValue(item, fmt.Sprintf("%s[%d]", path, i), input[i], current[j], replace); err != nil {
			return value.Value{}, err
		}
	}
	return value.NewArray(merged...), nil
}
