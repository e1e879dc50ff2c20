package plan

// Stochastic mirror descent on the linear program of an MDP (Jin and Sidford,
// 2020). The game is in smd_game.go, and package boxsimplex plays it, at two
// samples a step. The average μ̄ is rounded to the policy π(a|s) ∝ μ̄(s,a).
//
// If the box of v holds the centred bias of every policy, then f(h^π, μ̄) is π's
// gain, and max_μ f(v̄,μ) is at least the optimum. So π loses at most the duality
// gap. With rewards in [0,1], a bias spans at most 2·t_mix, and a discounted value
// 1/(1−γ); there the loss from the start is at most Gap/(1−γ). With prices in [0,Λ]
// and a box 1+Λ times as wide, gain − Λ·(worst violation) ≥ optimum − Gap.
// The theorem's steps make the gap small in expectation only, so nothing is proved
// about one run.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/boxsimplex"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

const (
	samplesPerStep = 2
	// The default budget is so many samples a choice, within these limits.
	smdBudgetPerChoice, leastSMDBudget, mostSMDBudget = 20_000, 4_000_000, 200_000_000
)

// SMDOptions adjusts [SMD]. The zero value works.
type SMDOptions struct {
	Options
	// Discount, if not zero, replaces the long-run average by the expected
	// discounted sum from the simulator's start. Epsilon is then an accuracy of that
	// sum, by default [DefaultEpsilonShare] of its range.
	Discount    float64
	Constraints []Constraint
	// Theorem takes the steps under which the expected loss is at most Epsilon. If
	// they are over the budget, by default 1e9 samples, the error is a [*BudgetError].
	// The fields below, and Epsilon, are used only with it.
	Theorem bool
	// Mixing is needed for the long-run average. Its Span, as a share of the reward
	// range, must also bound that of each constraint as a share of its own range.
	Mixing Mixing
	// Slack declares that some policy meets every constraint with this share of its
	// signal's range to spare. Without it, the samples grow as 1/ε⁴.
	Slack float64
}

// An SMDResult is a [Result] with a randomised policy.
type SMDResult struct {
	Result
	Steps int64
	// Signals estimates what the policy earns of each constraint's signal. Like
	// Estimate, it is computed from the shares that the policy was rounded from.
	Signals []float64
}

// SMD plans by stochastic mirror descent. It keeps a few numbers for each choice
// and no transitions, takes time in log(choices) a step, and proves nothing. A
// constraint may be missed by a little or, if it cannot be met, by a lot: see Signals.
// For the long-run average it assumes that every state can reach every other.
//
// By default it spends the budget with steps that adapt to the problem: 20,000
// samples a choice, but from 4e6 to 2e8. It needs a reward range. If ctx ends or
// the simulator fails, it returns the policy so far.
func SMD(ctx context.Context, s sim.Simulator, opt SMDOptions) (*SMDResult, error) {
	opt, err := opt.checked()
	if err != nil {
		return nil, err
	}
	game, err := newSMDGame(s, sim.NewDrawer(ctx, s, opt.Seed), opt)
	if err != nil {
		return nil, err
	}
	run := game.runPractical
	if opt.Theorem {
		run = game.runTheorem
	}
	average, failure := run(ctx, opt, samplesPerStep*batchingExcess(s))
	status := Done
	switch {
	case average.Y == nil:
		return nil, failure
	case failure != nil && ctx.Err() != nil:
		status, failure = stoppedBy(ctx), nil
	case failure != nil && average.Steps == 0:
		return nil, failure
	case failure != nil:
		status = Failed
	}
	result := game.result(average, opt)
	result.Status = status
	if result.Model, err = Outline(s); err != nil {
		return nil, err
	}
	return result, failure
}

func (o SMDOptions) checked() (_ SMDOptions, err error) {
	if !(o.Slack >= 0 && o.Slack <= 1) {
		return o, fmt.Errorf("the slack is %v; it is a share of a signal's range, above 0 and at most 1", o.Slack)
	}
	if err := o.Mixing.check(o.Discount); err != nil {
		return o, err
	}
	o.Options, err = o.withDefaults(mdp.Interval{})
	return o, err
}

// batchingExcess bounds the samples that a [sim.Drawer] takes for each that it deals.
func batchingExcess(s sim.Simulator) float64 {
	if _, direct := s.(*sim.Model); direct {
		return 1
	}
	return 9.0 / 8
}

func (g *smdGame) runTheorem(ctx context.Context, opt SMDOptions, costOfStep float64) (boxsimplex.Average, error) {
	width := g.scale.rewards.Width()
	eps, span := unitAccuracy(opt.Epsilon, width, opt.Discount), 1/g.stop
	if opt.Discount == 0 {
		if opt.Mixing == (Mixing{}) {
			return boxsimplex.Average{}, ErrNoMixing
		}
		span = opt.Mixing.bound(2, width)
	}
	// A violation is at most (1 + Gap)/Λ and, with a slack and Λ = 2/slack, slack·Gap.
	constraints, price := float64(len(g.slacks)), 0.0
	if constraints > 0 {
		if price = (1 + eps) / eps; opt.Slack > 0 {
			price = min(price, 2/opt.Slack)
		}
	}
	radius := (1 + price) * span / 2
	box := slices.Concat(
		slices.Repeat([]boxsimplex.Side{{Lower: -radius, Upper: radius}}, g.space.States()),
		slices.Repeat([]boxsimplex.Side{{Upper: price}}, len(g.slacks)))
	variance := boxsimplex.Variance{Move: 2 + constraints, Payoff: 1 + 2*radius + constraints*price}
	stage, steps := variance.Theorem(len(g.rows), box, eps)
	if err := checkAffordable(math.Ceil(steps*costOfStep), opt.Budget); err != nil {
		return boxsimplex.Average{}, err
	}
	stage.Seed = opt.Seed
	return g.descend(ctx, stage, opt.Options)
}

func (g *smdGame) descend(ctx context.Context, stage boxsimplex.Stage, opt Options) (boxsimplex.Average, error) {
	stage.Progress = func() { opt.report(Progress{Samples: g.drawer.Samples()}) }
	return boxsimplex.Descend(ctx, g, stage)
}

func (g *smdGame) result(average boxsimplex.Average, opt SMDOptions) *SMDResult {
	r := &SMDResult{Steps: average.Steps}
	r.Policy, r.Samples = roundToPolicy(g.space, average.Y), g.drawer.Samples()
	horizon := 1 / (1 - opt.Discount)
	if average.Steps == 0 {
		horizon = math.NaN()
	}
	r.Estimate = horizon * g.meanReward(average.Y)
	for _, c := range opt.Constraints {
		mean := 0.0
		for choice, share := range average.Y {
			mean += share * c.Signal[choice]
		}
		r.Signals = append(r.Signals, horizon*mean)
	}
	return r
}

// roundToPolicy scales the shares of each state to add up to 1. None is zero, as
// the descent keeps every weight positive.
func roundToPolicy(space *sim.Space, shares []float64) mdp.Policy {
	probability := slices.Clone(shares)
	for state := range space.States() {
		total := stateShare(space, shares, state)
		for choice := range choicesOf(space, state) {
			probability[choice] /= total
		}
	}
	return mdp.Policy{Probability: probability}
}

func stateShare(space *sim.Space, shares []float64, state int) (total float64) {
	for choice := range choicesOf(space, state) {
		total += shares[choice]
	}
	return total
}
