// Package plan finds a good policy from samples: from a simulator that can be
// started in any state, or from a log of past transitions.
//
// [Certify] is the method to try first. It samples until it has proved, with
// probability 1−δ, that its policy is within ε of the best, and needs no mixing
// time. The other methods spend a budget that the caller picks.
//
// Every number that goes in or comes out is in the simulator's own reward units
// and sign. Costs are minimised. One seed gives one result on any number of threads.
package plan

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

const (
	// DefaultDelta is the chance of a false interval that is allowed by default.
	DefaultDelta = 0.05
	// DefaultEpsilonShare is the default accuracy, as a share of the reward range.
	DefaultEpsilonShare = 0.01
	// MaxBudget is the most samples that one run may take.
	MaxBudget = sim.MaxCount
)

// Options holds what all methods share. The zero value works.
type Options struct {
	// Epsilon is the accuracy wanted, in reward units. Zero means
	// [DefaultEpsilonShare] of the reward range.
	Epsilon float64
	// Delta is the chance allowed that the guarantee fails. Zero means [DefaultDelta].
	Delta float64
	// Budget is the most samples to take. Zero means the method's default.
	Budget int64
	// Seed determines every sample.
	Seed uint64
	// Threads limits the planner's own threads; zero means all cores.
	Threads int
	// Progress, if not nil, is called now and then on the caller's goroutine.
	Progress func(Progress)
}

// withDefaults checks o, and fills in Epsilon and Delta. Epsilon stays zero if
// it is not given and there is no reward range.
func (o Options) withDefaults(rewards mdp.Interval) (Options, error) {
	switch {
	case !(o.Epsilon >= 0 && o.Epsilon <= math.MaxFloat64):
		return o, fmt.Errorf("epsilon is %v; it must be positive and finite", o.Epsilon)
	case !(o.Delta >= 0 && o.Delta < 1):
		return o, fmt.Errorf("delta is %v; it must be above 0 and below 1", o.Delta)
	case o.Budget < 0 || o.Budget > MaxBudget:
		return o, fmt.Errorf("the budget is %d samples; it must be from 1 to %d", o.Budget, int64(MaxBudget))
	case o.Threads < 0:
		return o, fmt.Errorf("the number of threads is %d; it must not be negative", o.Threads)
	}
	if o.Epsilon == 0 {
		o.Epsilon = DefaultEpsilonShare * rewards.Width()
	}
	if o.Delta == 0 {
		o.Delta = DefaultDelta
	}
	return o, nil
}

func (o Options) report(p Progress) {
	if o.Progress != nil {
		o.Progress(p)
	}
}

// Progress is the state of a running method.
type Progress struct {
	Samples int64
	// Interval is what has been proved so far, or nil if the method proves nothing.
	Interval *mdp.Interval
}

// A Result is a policy, with what the samples say about it.
type Result struct {
	Status Status
	Policy mdp.Policy
	// Estimate is the method's guess at the gain or, with a discount, the value.
	// It is not proved, and is NaN if the method has none.
	Estimate float64
	// Interval encloses both the optimum and what Policy earns, from every state,
	// with probability 1−δ. It is nil if the method proves nothing.
	Interval *mdp.Interval
	// Samples counts the simulator's transitions.
	Samples int64
	// Model has the simulator's states and actions, and so the names to write
	// Policy with. It is the empirical model if the method keeps one, else an [Outline].
	Model *mdp.Model
}

// A Status tells why a method ended. An interval is true in every case.
type Status int

const (
	// Done means that a method without a stopping rule ran to its end.
	Done Status = iota
	// Certified means that the interval is at most ε wide.
	Certified
	// BudgetSpent means that the samples ran out first.
	BudgetSpent
	// Timeout means that the context's deadline passed first.
	Timeout
	// Interrupted means that the context was cancelled first.
	Interrupted
	// Refuted means that a given policy is proved more than ε worse than the best.
	Refuted
	// Failed means that the simulator or the checkpoint failed. It comes with an error.
	Failed
)

// String returns "done", "certified", "budget", "timeout", "interrupted",
// "refuted" or "failed".
func (s Status) String() string {
	names := [...]string{"done", "certified", "budget", "timeout", "interrupted", "refuted", "failed"}
	if s < 0 || int(s) >= len(names) {
		return fmt.Sprintf("Status(%d)", int(s))
	}
	return names[s]
}

// Finished reports whether the method did all that it was asked to.
func (s Status) Finished() bool { return s == Done || s == Certified }

// stoppedBy is the status of a run whose context has ended.
func stoppedBy(ctx context.Context) Status {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Timeout
	}
	return Interrupted
}
