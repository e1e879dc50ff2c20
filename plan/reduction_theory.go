package plan

import (
	"errors"
	"fmt"
	"math"
)

// Mixing declares how fast every deterministic policy forgets its start. One
// field is enough; zero means unknown.
type Mixing struct {
	// Time bounds the steps after which the law of the state is within ½, in ℓ1, of
	// the stationary one, from any start.
	Time float64
	// Span bounds the greatest less the least bias, in reward units.
	Span float64
}

func (m Mixing) check(discount float64) error {
	switch {
	case m.Time != 0 && !(m.Time >= 1 && m.Time <= math.MaxFloat64):
		return fmt.Errorf("the mixing time is %v; it must be finite and at least 1", m.Time)
	case !(m.Span >= 0 && m.Span <= math.MaxFloat64):
		return fmt.Errorf("the span of the bias is %v; it must be positive and finite", m.Span)
	case !(discount >= 0 && discount < 1):
		return fmt.Errorf("the discount is %v; it must be above 0 and below 1", discount)
	case discount > 0 && m != Mixing{}:
		return fmt.Errorf("a discount of %v sets the horizon, so no mixing time or span is used; leave them out", discount)
	}
	return nil
}

// bound returns the lesser of a multiple of Time and of Span in a reward range of
// the given width, or infinity if neither is known.
func (m Mixing) bound(perStep, width float64) float64 {
	bound := math.Inf(1)
	if m.Time > 0 {
		bound = perStep * m.Time
	}
	if m.Span > 0 {
		bound = min(bound, m.Span/width)
	}
	return bound
}

// ErrNoMixing is returned when a theorem is asked for without its assumption.
var ErrNoMixing = errors.New("the theorem needs a bound on the mixing time of all policies, or on the span of their biases")

// theoremBudget is the most samples that a theorem may take by default.
const theoremBudget = 1_000_000_000

// A BudgetError reports a theorem's run that was not started.
type BudgetError struct {
	Needed float64
	Budget int64
}

func (e *BudgetError) Error() string {
	const samplesPerSecond, secondsPerYear = 1e7, 365.25 * 24 * 3600
	wait := ""
	if years := e.Needed / samplesPerSecond / secondsPerYear; years >= 1 {
		wait = fmt.Sprintf(" (%.3g years at ten million a second)", years)
	}
	return fmt.Sprintf("the theorem asks for %.3g samples%s and the budget is %d, so none was taken", e.Needed, wait, e.Budget)
}

func checkAffordable(needed float64, budget int64) error {
	if budget == 0 {
		budget = theoremBudget
	}
	if !(needed <= float64(budget)) {
		return &BudgetError{needed, budget}
	}
	return nil
}
