package plan

import (
	"encoding/json/jsontext"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Ending is how a previewed program ended.
type Ending uint8

// The endings.
const (
	Returned    Ending = iota
	Threw              // perhaps because of a placeholder
	Interrupted        // it needs a response that the preview does not have
)

// A read that repeats this often with no new write waits for something that a preview never changes. A read of a
// placeholder gets other values at each repeat, so it has more tries.
const maxReadRepeats, maxDeferredReadRepeats = 4, 12

const maxCachedResponseBytes = 4 << 20

// Preview builds a plan. The same seed, variation and calls give the same placeholders.
type Preview struct {
	Plan
	Ending Ending

	placeholders *placeholders
	calls        []*Call // of each write
	fields       fieldsCache
	// responses has the placeholder responses that have been referred to, and the first maxCachedResponseBytes of the others.
	responses           map[int]*generated
	cachedResponseBytes int

	// readCounts counts each read since the last write. lastRead is the latest of them, or "".
	readCounts map[string]int
	lastRead   string
	// readWritePairs has each read together with the write that followed it.
	readWritePairs map[[2]string]bool
	deferredReads  int

	// result and logs are the program's, with placeholders as they are.
	result value.Value
	logs   []string
	// certainCount is the number of leading writes that every probe has confirmed, or 0 if none has differed.
	certainCount int
}

// NewPreview starts an empty plan for a program.
func NewPreview(seed, program string, variation Variation) *Preview {
	return &Preview{
		Program: program, placeholders: newPlaceholders(seed, program, variation),
		fields: fieldsCache{}, responses: map[int]*generated{}, readCounts: map[string]int{}, readWritePairs: map[[2]string]bool{},
	}
}

// Stop ends the plan before the program has returned, unless it has ended already.
func (p *Preview) Stop(ending Ending, reason string) {
	if p.Stopped == "" {
		p.Ending, p.Stopped = ending, reason
	}
}

// ObserveRead notes that the program has been given the reply to a real read.
func (p *Preview) ObserveRead(hash string) {
	p.lastRead = hash
	p.readCounts[hash]++
	if len(p.Writes) > 0 && p.readCounts[hash] > maxReadRepeats {
		p.Stop(Interrupted, "the program repeats a read, as if it waited to see a write that the preview has not sent")
	}
}

// ObserveSentWrite notes that the program has been given the reply to a real write, after which a read may repeat.
func (p *Preview) ObserveSentWrite() {
	clear(p.readCounts)
	p.lastRead = ""
}

// DeferWrite adds a write to the plan, and returns its placeholder response. The first `after` writes had been answered
// when it was made. It returns nil if the write shows that the program loops, which stops the preview.
func (p *Preview) DeferWrite(call *Call, after int) *Response {
	pair := [2]string{p.lastRead, call.Hash}
	if p.lastRead != "" && p.readWritePairs[pair] {
		p.Stop(Interrupted, "the program repeats a read and the write after it, since the preview has not sent that write")
		return nil
	}
	p.readWritePairs[pair] = true
	p.ObserveSentWrite()

	w := newWrite(call)
	w.After, w.References = after, p.findReferences(joinTexts(call))
	w.Target = findTarget(call, p.fields)
	w.ByFilter, w.Creates = isByFilter(call, w.Target), createsDeletable(call, w.Target)
	if w.Target != nil && p.Mentions(w.Target.Key()) { // it does not exist yet
		w.Target = nil
	}
	p.Writes, p.calls = append(p.Writes, w), append(p.calls, call)
	result := p.generate(len(p.Writes) - 1)
	p.cachedResponseBytes += len(result.response.Body)
	if p.cachedResponseBytes <= maxCachedResponseBytes {
		p.responses[len(p.Writes)-1] = result
	}
	return result.response
}

func newWrite(call *Call) Write {
	return Write{Operation: call.OperationName, Summary: call.Operation.Summary, Request: call.Request, Input: call.Input, Hash: call.Hash}
}

// DeferRead returns the placeholder response to a read whose request holds a placeholder. It returns nil if the
// program keeps repeating the read, which stops the preview.
func (p *Preview) DeferRead(call *Call) *Response {
	repeat := p.readCounts[call.Hash]
	p.readCounts[call.Hash]++
	if repeat == maxDeferredReadRepeats || p.deferredReads > 2*maxDeferredReadRepeats*len(p.Writes) {
		p.Stop(Interrupted, "the program waits for the real response to "+p.Show(call.String()))
		return nil
	}
	// A read of what a write created has that write's values.
	var record value.Value
	if references := p.findReferences(call.Path[strings.LastIndex(strings.TrimSuffix(call.Path, "/"), "/")+1:]); len(references) == 1 {
		record = p.getResponseBody(references[0].Write)
	}
	p.deferredReads++
	return p.placeholders.generateRead(call, record, p.deferredReads, repeat).response
}

func (p *Preview) generate(write int) *generated {
	return p.placeholders.generateWrite(p.calls[write], write)
}

// getGenerated is generate for a response that is referred to, and so is needed more than once.
func (p *Preview) getGenerated(write int) *generated {
	if p.responses[write] == nil {
		p.responses[write] = p.generate(write)
	}
	return p.responses[write]
}

func (p *Preview) getResponseBody(write int) value.Value { return p.getGenerated(write).body }

// joinTexts returns all the texts of a request, decoded.
func joinTexts(call *Call) string {
	texts := slices.Concat(splitPath(call.Path), splitQuery(call.Query), []string{call.Input.Encoded()})
	for _, values := range call.Header {
		texts = append(texts, values...)
	}
	return strings.Join(texts, "\n")
}

// Mentions reports whether a text holds a placeholder, or a recognizable part of one.
func (p *Preview) Mentions(text string) bool { return len(p.Writes) > 0 && p.placeholders.isIn(text) }

// CanDescribe reports whether each placeholder in a write is whole, and is a field of an earlier write's response.
func (p *Preview) CanDescribe(call *Call) bool {
	texts := joinTexts(call)
	return !p.Mentions(showReferences(texts, p.findReferences(texts)))
}

// Show returns a text with its placeholders spelled as references, and what is left of any as unknown.
func (p *Preview) Show(text string) string {
	if !p.Mentions(text) {
		return text
	}
	return p.placeholders.maskRemains(showReferences(text, p.findReferences(text)))
}

// findReferences lists the placeholders of writes that a text holds whole.
func (p *Preview) findReferences(text string) (references []Reference) {
	found := map[marker]bool{}
	for offset, m := range p.placeholders.findMarkers(text) {
		if m.write >= len(p.Writes) || found[m] || m.field >= len(p.getGenerated(m.write).fields) {
			continue
		}
		reference := p.getGenerated(m.write).fields[m.field]
		radius := len(reference.Placeholder)
		if strings.Contains(text[max(offset-radius, 0):min(offset+radius, len(text))], reference.Placeholder) {
			references, found[m] = append(references, reference), true
		}
	}
	return references
}

// MayExplain reports whether the gate may have refused a call for a value that came from a placeholder, or that one lacked.
func (p *Preview) MayExplain(refusal string) bool { return p.placeholders.mayExplain(refusal) }

// Loops reports whether the last write repeats the one before it, as it is or with a value of its response.
func (p *Preview) Loops() bool {
	n := len(p.Writes)
	if n < 2 {
		return false
	}
	last, previous := &p.Writes[n-1], &p.Writes[n-2]
	return last.After == n-1 && last.Operation == previous.Operation &&
		(last.Hash == previous.Hash || slices.ContainsFunc(last.References, func(r Reference) bool { return r.Write == n-2 }))
}

// SetOutput records what the program returned, which is nil if it did not, and what it logged.
func (p *Preview) SetOutput(result jsontext.Value, logs []string) {
	p.result, p.logs = parseResult(result), slices.Clone(logs)
}

func parseResult(result jsontext.Value) value.Value {
	parsed, _ := value.ParseJSON(result) // a result that is too deep, or has a lone surrogate, is not shown
	return parsed
}

// Finish ends the plan at the first write that a probe made otherwise, and spells out the program's output.
func (p *Preview) Finish() {
	p.Result, p.UnshownResult, p.Logs = nil, nil, nil
	if p.result.Kind() != value.Absent {
		p.Result = mapTexts(p.result, p.Show).AppendJSON(nil)
	}
	if p.Stopped != "" {
		p.Result, p.UnshownResult = nil, p.Result
	}
	for _, line := range p.logs {
		p.Logs = append(p.Logs, p.Show(line))
	}
	if p.certainCount > 0 {
		p.Writes = p.Writes[:p.certainCount]
	}
}

// createsDeletable reports whether a write can create a record that the contract can read and delete.
func createsDeletable(call *Call, target *Target) bool {
	if call.Method == http.MethodPut {
		return target != nil && !target.IsParent && findOperation(call.Index, http.MethodDelete, target.Request.Path) != nil
	}
	return call.Method == http.MethodPost && call.Operation.Response.Status == http.StatusCreated &&
		findChild(call, http.MethodGet) != nil && findChild(call, http.MethodDelete) != nil
}
