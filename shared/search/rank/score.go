package rank

import (
	"cmp"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// accumulator holds the partial scores of one operation for a clause.
type accumulator struct {
	sum, slot                            coverages // from the slots before, and the best from the current one
	lastSlot                             int32     // from 1
	pathHead, titleHead, verb, qualifier float32
	verbCoverage                         float32
}

type coverages struct{ coverage, title, path float32 }

// accumulators is the scratch space of one clause. It is all zero between uses.
type accumulators struct {
	byOperation []accumulator
	touched     []contract.OperationID
}

// clauseResult is the outcome of one clause.
type clauseResult struct {
	hits     []Hit
	coverage float32 // how much of the clause the first hit has
	refused  Hit
	words    [][]string // the query's words as each source resolves them
}

// scoreClause returns up to limit allowed hits of all sources, best first.
func (c *corpus) scoreClause(lexemes []lexeme, limit int) (found clauseResult) {
	found.hits = make([]Hit, 0, limit+1)
	for i, source := range c.sources {
		tokens := source.Table.resolveTokens(c, lexemes)
		found.words = append(found.words, source.Table.appendWords(nil, tokens))
		c.scoreSource(i, source.Table.parseClause(tokens, c.nameWords[i]), limit, &found)
	}
	if len(found.hits) > 0 {
		best := found.hits[0]
		found.hits = slices.DeleteFunc(found.hits, func(h Hit) bool { return h.score < minRelativeScore*best.score })
		if best.outranks(found.refused) {
			found.refused = Hit{}
		}
	}
	return found
}

// scoreSource merges the hits of one source into found.
func (c *corpus) scoreSource(sourceIndex int, parsed clause, limit int, found *clauseResult) {
	source := c.sources[sourceIndex]
	t := source.Table
	all, _ := t.accumulators.Get().(*accumulators)
	if all == nil {
		all = &accumulators{byOperation: make([]accumulator, t.operationCount())}
	}
	maxCoverage, credit := parsed.unknown+parsed.nameWeight*weightAPIName, float32(0)
	for i, s := range parsed.slots {
		slotCoverage := c.scoreSlot(t, all, s, int32(i+1))
		maxCoverage += slotCoverage
		if s.acts {
			credit = slotCoverage * weightUpdate
		}
	}
	for _, id := range all.touched {
		score, coverage := t.computeScore(&parsed, id, &all.byOperation[id], credit)
		all.byOperation[id] = accumulator{}
		hit := Hit{Ref{sourceIndex, id}, score}
		switch {
		case len(found.hits) == limit && !hit.outranks(found.hits[limit-1]):
		case source.Allowed(id):
			found.insert(hit, coverage/maxCoverage, limit)
		case coverage/maxCoverage >= minStrongCoverage && hit.outranks(found.refused):
			found.refused = hit
		}
	}
	all.touched = all.touched[:0]
	t.accumulators.Put(all)
}

// insert adds hit in score order, and drops the hits past limit.
func (s *clauseResult) insert(hit Hit, coverage float32, limit int) {
	index := len(s.hits)
	for index > 0 && hit.outranks(s.hits[index-1]) {
		index--
	}
	s.hits = slices.Insert(s.hits, index, hit)
	s.hits = s.hits[:min(len(s.hits), limit)]
	if index == 0 {
		s.coverage = coverage
	}
}

func (h Hit) outranks(other Hit) bool {
	return h.score > other.score || h.score == other.score && h.compare(other.Ref) < 0
}

// scoreSlot credits each operation with the best of a slot's meanings that it has, and gives the maximum coverage that one could gain.
func (c *corpus) scoreSlot(t *Table, all *accumulators, s slot, number int32) (maxCoverage float32) {
	if len(s.meanings) == 0 {
		return s.weight
	}
	// A rare synonym is worth no more than the word that was written.
	primary := slices.MaxFunc(s.meanings, func(a, b meaning) int {
		return cmp.Or(cmp.Compare(a.weight, b.weight), cmp.Compare(c.rarity(t, b.term), c.rarity(t, a.term)))
	})
	ceiling := c.rarity(t, primary.term)
	for _, m := range s.meanings {
		term := t.term(m.term)
		termWeight := s.weight * m.weight * (rarityFloor + min(c.rarity(t, m.term), ceiling))
		explained := m.weight * min(s.weight*2, 1)
		maxCoverage = max(maxCoverage, termWeight/m.weight)
		id := 0
		for postings := term.postings; postings != ""; {
			id += postings.number()
			a := &all.byOperation[id]
			if a.lastSlot != number {
				if a.lastSlot == 0 {
					all.touched = append(all.touched, contract.OperationID(id))
				}
				a.commitSlot()
				a.lastSlot = number
			}
			named := postings[0]&1 == 1
			updateMax(&a.slot.coverage, termWeight*postings.fraction())
			if s.acts {
				a.verbCoverage = a.slot.coverage
			}
			if named {
				updateMax(&a.slot.title, explained*postings.fraction())
				updateMax(&a.slot.path, explained*postings.fraction())
				a.recordParts(postings.byte()&s.parts, m.weight)
			}
		}
	}
	return maxCoverage
}

func updateMax(x *float32, to float32) {
	if to > *x {
		*x = to
	}
}

func (a *accumulator) commitSlot() {
	a.sum = coverages{a.sum.coverage + a.slot.coverage, a.sum.title + a.slot.title, a.sum.path + a.slot.path}
	a.slot = coverages{}
}

func (a *accumulator) recordParts(parts byte, weight float32) {
	if parts&pathHead != 0 {
		updateMax(&a.pathHead, weight)
	}
	if parts&titleHead != 0 {
		updateMax(&a.titleHead, weight)
	}
	if parts&qualifier != 0 {
		updateMax(&a.qualifier, weight)
	}
	if parts&ownVerb != 0 {
		updateMax(&a.verb, weight)
	}
}

// computeScore turns an accumulator into a score. An operation of the requested kind gets credit for the verb even if it lacks the word.
func (t *Table) computeScore(c *clause, id contract.OperationID, a *accumulator, credit float32) (score, coverage float32) {
	a.commitSlot()
	traits := reader(t.traits[id*traitBytes:])
	operationKind, flags, prior := kind(traits.byte()), traits.byte(), traits.fraction()
	fits := fit[c.kind][operationKind]
	if c.kindIsInferred {
		fits += (1 - fits) * fitLoose
		updateMax(&fits, a.verb*a.verb) // an operation named for the verb does it, whatever its method
	}
	if c.asNoun != unknown {
		updateMax(&fits, a.qualifier*a.pathHead*fit[c.asNoun][operationKind]*fitNoun)
	}
	coverage = a.sum.coverage + c.nameWeight*weightAPIName
	if operationKind == c.kind {
		coverage += a.pathHead * max(credit-a.verbCoverage, 0)
	}
	path := min(a.sum.path, 1)
	// A path that the query accounts for in full outweighs a wordy or wrong title.
	title := max(min(a.sum.title, 1), path*path*shareFromPath)
	gain := 1 + gainTitle*title + gainPath*path + gainWholePath*path*path +
		gainHead*(a.pathHead+a.titleHead) + gainVerb*a.verb
	if flags&isOpen != 0 && c.kind == searches {
		gain *= 1 + gainOpen
	}
	if flags&isOwn != 0 {
		if c.own {
			gain *= 1 + gainOwn
		} else {
			gain *= 1 - penaltyOwn
		}
	}
	return coverage * gain * fits * prior, coverage
}
