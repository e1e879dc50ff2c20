package plan

// Published sample complexities, worked out for one model. Rewards are scaled to
// [0, 1]. A is the number of choices, t the worst mixing time and τ the worst
// stationary ratio of any deterministic policy, and H the optimal policy's bias span.

import (
	"context"
	"errors"
	"math"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// Constants tells how far a number of samples can be taken at its word.
type Constants string

const (
	// RateOnly is a formula without its logarithms, with 1 for its unknown constant.
	RateOnly Constants = "unknown"
	// WithLogarithms has the logarithms, and still 1 for an unknown constant.
	WithLogarithms Constants = "unknown, with logarithms"
	// Derived has constants that are derived in this module, for the expected loss.
	Derived Constants = "derived"
)

// A Complexity is a number of samples that a theorem calls enough, or necessary.
type Complexity struct {
	Name, Formula string
	Constants     Constants
	// Necessary marks a lower bound, which is for the hardest model of its kind.
	Necessary bool
	// Samples is infinite if the theorem does not apply. If AtLeast, it rests on a
	// lower bound of a figure of the model.
	Samples float64
	AtLeast bool
}

// ComplexityOptions adjusts [Complexities]. The zero value works.
type ComplexityOptions struct {
	// Reward names the reward that was measured.
	Reward string
	// Epsilon and Delta are as in [Options].
	Epsilon, Delta float64
	// Discount, if not zero, adds the discounted problem, with the same accuracy for
	// each step: e = Epsilon/(1−Discount) in all.
	Discount float64
}

// A ComplexityTable has the options in force, defaults included.
type ComplexityTable struct {
	Epsilon, Delta float64
	RewardRange    mdp.Interval
	Rows           []Complexity
}

// Complexities works out the known bounds on the samples that an ε-optimal policy
// takes, from the figures that [solve.MeasureMixing] gave for the model.
func Complexities(ctx context.Context, m *mdp.Model, mixing *solve.MixingReport, opt ComplexityOptions) (*ComplexityTable, error) {
	s, err := sim.NewModel(m, opt.Reward)
	if err != nil {
		return nil, err
	}
	rewards := s.Info().RewardRange
	common, err := Options{Epsilon: opt.Epsilon, Delta: opt.Delta, Budget: 1}.withDefaults(rewards)
	if err = errors.Join(err, Mixing{}.check(opt.Discount)); err != nil {
		return nil, err
	}
	table := &ComplexityTable{Epsilon: common.Epsilon, Delta: common.Delta, RewardRange: rewards}
	eps, time, ratio := unitAccuracy(common.Epsilon, rewards.Width(), 0), mixing.Worst.Time, mixing.Worst.Ratio
	base, t, open := float64(m.Choices())/eps/eps, max(time.Lower, 1), !time.Exact()
	descent, reduced := math.Inf(1), math.Inf(1)
	if !time.Infinite() {
		if descent, reduced, err = theoremSamples(ctx, s, common, Mixing{Time: t}); err != nil {
			return nil, err
		}
	}
	span := max(mixing.OptimalBiasSpan/rewards.Width(), 1)
	if !mixing.OneOptimalGain {
		span = math.Inf(1)
	}
	table.Rows = []Complexity{
		{"Wang 2017", "A t^2 tau^4 / eps^2", RateOnly, false, base * t * t * math.Pow(ratio.Lower, 4), open || !ratio.Exact()},
		{"Jin-Sidford 2020, mirror descent", "A t^2 / eps^2", RateOnly, false, base * t * t, open},
		{"mirror descent, as run here", "A t^2 ln(A) / eps^2", Derived, false, descent, open},
		{"Jin-Sidford 2021, reduction", "A t / eps^3", RateOnly, false, base * t / eps, open},
		{"reduction, as run here", "A t ln(A/(eps delta)) / eps^3", WithLogarithms, false, reduced, open},
		{"Jin-Sidford 2021, lower bound", "A t / eps^2", RateOnly, true, base * t, open},
		{"Zurek-Chen 2024", "A H / eps^2", RateOnly, false, base * span, false},
	}
	if opt.Discount > 0 {
		horizon := 1 / (1 - opt.Discount)
		table.Rows = append(table.Rows,
			Complexity{"discounted, upper and lower bound", "A / ((1-gamma)^3 e^2)", RateOnly, false, base * horizon, false},
			Complexity{"discounted, mirror descent", "A / ((1-gamma)^4 e^2)", RateOnly, false, base * horizon * horizon, false})
	}
	return table, nil
}

// theoremSamples asks the methods themselves, which decline a budget of one sample
// and say what they need.
func theoremSamples(ctx context.Context, s sim.Simulator, opt Options, mixing Mixing) (descent, reduced float64, err error) {
	_, descentErr := SMD(ctx, s, SMDOptions{Options: opt, Theorem: true, Mixing: mixing})
	_, reducedErr := Reduction(ctx, s, ReductionOptions{Options: opt, Theorem: true, Mixing: mixing})
	needed := func(refusal error) float64 {
		if over, ok := errors.AsType[*BudgetError](refusal); ok {
			return over.Needed
		}
		err = errors.Join(err, refusal)
		return float64(opt.Budget)
	}
	descent, reduced = needed(descentErr), needed(reducedErr)
	return descent, reduced, err
}
