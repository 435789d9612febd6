package journal

import (
	"time"

	"github.com/codemode-lambda/codemode/shared/plan"
)

// Phase is the state of a run. Package run has the transitions.
type Phase string

// The phases.
const (
	Direct           Phase = "direct"            // writes are sent as the program makes them
	Previewing       Phase = "previewing"        // writes are deferred, and become a plan
	AwaitingApproval Phase = "awaiting_approval" // the plan waits for its resume, and for an approver if it needs one
	Refreshing       Phase = "refreshing"        // the preview is repeated with new reads, and compared with the plan
	Applying         Phase = "applying"          // only the plan's writes are sent
	Ended            Phase = "ended"
)

// DefersWrites reports whether writes are answered with placeholders in this phase.
func (p Phase) DefersWrites() bool { return p == Previewing || p == Refreshing }

// Position is the part of a journal that each step replaces.
type Position struct {
	Phase Phase `json:"phase"`
	Usage Usage `json:"usage"`
	// Checkpoint is where the current plan begins. A refresh repeats all that follows it.
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`
	// Pending are the replies that the program has not been given yet.
	Pending []*Entry `json:"pending,omitempty"`
	// Admitted are the hashes of the calls that had passed the gate, and were still to be sent, when the run paused.
	Admitted []string `json:"admitted,omitempty"`
	// ScriptIndex is the next turn of the Script.
	ScriptIndex int `json:"script_index,omitzero"`
	// IdleCount is how often the program has been idle. Its console output up to then has been returned.
	IdleCount int `json:"idle_count,omitzero"`
	// InvalidCount and MalformedCount are the calls that the sandbox has refused, and the replies that it has rejected.
	InvalidCount   int `json:"invalid_count,omitzero"`
	MalformedCount int `json:"malformed_count,omitzero"`

	// TimerStart is when the program began to wait. It is in the future while skipped timers are still to elapse.
	TimerStart time.Time `json:"timer_start,omitzero"`
	// TimersFrozenAt is set while the program's timers stand still, so that no pause fires one that guards a request.
	TimersFrozenAt time.Time `json:"timers_frozen_at,omitzero"`
	// ClockOffset is how far the program's clock is behind real time. It absorbs the waits for approval.
	ClockOffset time.Duration `json:"clock_offset_ns,omitzero"`
	// PausedAt is when the last step ended.
	PausedAt time.Time `json:"paused_at,omitzero"`
	// SlowestWrite is the longest time that the API has taken to answer a write.
	SlowestWrite time.Duration `json:"slowest_write_ns,omitzero"`
	// FirstWrite is the operation with which the run passed the check for a duplicate.
	FirstWrite string `json:"first_write,omitzero"`

	// HasRedacted says that a response has had a secret replaced, so that no write may hold the marker.
	HasRedacted bool `json:"has_redacted,omitzero"`

	// PlanID names the latest plan.
	PlanID string `json:"plan_id,omitzero"`
	// Dropped are the indexes of that plan's writes that its refresh no longer made.
	Dropped []int `json:"dropped,omitempty"`
	// Cause is why the run is previewing.
	Cause plan.Cause `json:"cause,omitzero"`
	// Variation selects the placeholders of the preview.
	Variation plan.Variation `json:"variation,omitempty"`
}

// Usage counts towards the limits of a whole run.
type Usage struct {
	Steps    int `json:"steps,omitzero"`
	Requests int `json:"requests,omitzero"`
}

// Checkpoint is a point in a run to which it can be rewound.
type Checkpoint struct {
	TurnCount int   `json:"turn_count,omitzero"`
	Usage     Usage `json:"usage,omitzero"`
}
