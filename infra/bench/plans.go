package main

import (
	"errors"
	"fmt"
	"time"
)

// timePlans compares the preview of a batch of edits, and its refresh, with reading the same records. It runs across
// the network, with limits that let each finish in one step.
func (b *bench) timePlans(scale int) error {
	s, err := b.startRemote("CODEMODE_MAX_REQUESTS=10000", "CODEMODE_MAX_SNAPSHOTS=5000")
	if err != nil {
		return err
	}
	defer s.stop()
	recordCount := 250 * scale
	var reads, previews, refreshes []float64
	for round := -1; round < 2+5/scale; round++ {
		arguments := func(call string, isPreview bool) string {
			return fmt.Sprintf(`{"preview":%t,"code":"await Promise.all(Array.from({length: %d}, (_, id) => request({path: '/bench/records/' + id, %s}))) // %d"}`,
				isPreview, recordCount, call, round)
		}
		read, err := s.steps(arguments("method: 'GET'", false))
		if err != nil {
			return err
		}
		time.Sleep(cleanUpTime)
		previewMs, refreshMs, err := b.previewAndApply(s, arguments("method: 'PATCH', body: {state: 'closed'}", true), recordCount)
		if err != nil {
			return err
		}
		if round >= 0 {
			reads, previews, refreshes = append(reads, total(read)), append(previews, previewMs), append(refreshes, refreshMs)
		}
	}
	reportRatio(fmt.Sprintf("A preview of %d edits with snapshots, and as many reads", recordCount), previews, reads, 1.5)
	reportRatio("Its refresh, until the first write leaves", refreshes, reads, 1.5)
	return nil
}

// previewAndApply times a preview, and the step that applies it until its first write is sent.
func (b *bench) previewAndApply(s *subject, arguments string, recordCount int) (previewMs, refreshMs float64, err error) {
	b.records.reset()
	preview, err := s.steps(arguments)
	if err != nil {
		return 0, 0, err
	}
	time.Sleep(cleanUpTime)
	startTime := time.Now()
	if _, err := s.steps(fmt.Sprintf(`{"resume":%q}`, preview[len(preview)-1].Resume)); err != nil {
		return 0, 0, err
	}
	time.Sleep(cleanUpTime)
	firstWrite := b.records.firstWriteTime.Load()
	if firstWrite == nil {
		return 0, 0, errors.New("the plan sent no write")
	}
	if readCount := b.records.readCount.Load(); readCount != int64(2*recordCount) {
		return 0, 0, fmt.Errorf("the preview and the refresh of %d edits made %d reads", recordCount, readCount)
	}
	// The API's handler runs after the network's delay and the API's own time.
	return total(preview), (firstWrite.Sub(startTime) - apiTime - roundTrip/2).Seconds() * 1000, nil
}
