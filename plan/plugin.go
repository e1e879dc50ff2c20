package plan

// The plug-in method samples every choice equally often, and solves the model of
// the observed frequencies as if it were the true one. The samples are oblivious:
// which choices are asked for does not depend on any answer. It proves nothing.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

const (
	// By default, oblivious methods take the larger of these two budgets.
	obliviousBudget, obliviousBudgetPerChoice = 1_000_000, 1000
	// solvingGrace is the time left to solve once sampling has been stopped.
	solvingGrace = time.Second
	// pluginTolerance is a share of the typical difference between rewards.
	pluginTolerance = 1e-6
)

// Plugin spends the budget equally on all choices, and returns a deterministic
// policy with the best long-run average in the empirical model. It needs no reward
// range and no mixing time, and has no use for Epsilon and Delta. The default
// budget is a million samples, or a thousand a choice if that is more.
//
// If ctx ends or the simulator fails, it plans with the samples that it has.
func Plugin(ctx context.Context, s sim.Simulator, opt Options) (*Result, error) {
	opt, err := opt.withDefaults(s.Info().RewardRange)
	if err != nil {
		return nil, err
	}
	each, err := equalShare(s, opt.Budget)
	if err != nil {
		return nil, err
	}
	return planObliviously(ctx, s, opt, each, func(ctx context.Context, counts *Counts, empirical *mdp.Model) (*solve.Result, error) {
		_, difference := typicalReward(counts)
		return solve.Optimize(ctx, empirical, solve.Options{Tolerance: pluginTolerance * difference, Threads: opt.Threads})
	})
}

// typicalReward returns the median of the states' best rewards, and how far they
// tend to be from it. That is the size of the differences that matter: the range
// would be swamped by one huge penalty, and the gain by a large constant.
func typicalReward(counts *Counts) (median, difference float64) {
	var all, best []float64
	for state := range counts.space.States() {
		first := len(all)
		for choice := range choicesOf(counts.space, state) {
			all = append(all, counts.MeanReward(choice))
		}
		if best = append(best, slices.Max(all[first:])); counts.info.Minimize {
			best[state] = slices.Min(all[first:])
		}
	}
	slices.Sort(best)
	median = best[len(best)/2]
	for _, rewards := range [][]float64{best, all} {
		var distances []float64
		for _, reward := range rewards {
			if reward != median {
				distances = append(distances, min(math.Abs(reward-median), math.MaxFloat64))
			}
		}
		if slices.Sort(distances); len(distances) > 0 {
			return median, distances[(len(distances)-1)/2]
		}
	}
	return median, 1
}

// equalShare returns the samples of one choice.
func equalShare(s sim.Simulator, budget int64) (int64, error) {
	choices := int64(s.Space().Choices())
	if budget == 0 {
		budget = max(obliviousBudget, obliviousBudgetPerChoice*choices)
	}
	if budget < choices {
		return 0, fmt.Errorf("the budget is %d samples, but each of the %d choices needs at least one; raise it", budget, choices)
	}
	return budget / choices, nil
}

// An empiricalSolver finds a policy and an estimate from the samples.
type empiricalSolver func(context.Context, *Counts, *mdp.Model) (*solve.Result, error)

func planObliviously(ctx context.Context, s sim.Simulator, opt Options, each int64, solver empiricalSolver) (*Result, error) {
	counts, status := NewCounts(s.Space(), s.Info()), Done
	failure := drawInRounds(ctx, s, opt, counts, each)
	switch {
	case ctx.Err() != nil:
		status, failure = stoppedBy(ctx), nil
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), solvingGrace)
		defer cancel()
	case failure != nil && counts.Total() == 0:
		return nil, failure
	case failure != nil:
		status = Failed
	}
	empirical, err := counts.Model()
	if err != nil {
		return nil, err
	}
	best, err := solver(ctx, counts, empirical)
	if err != nil {
		return nil, err
	}
	result := &Result{Status: status, Policy: best.Policy, Estimate: best.Gain, Samples: counts.Total(), Model: empirical}
	cutShort := best.Status == solve.Timeout || best.Status == solve.Interrupted
	if cutShort && status == Done {
		result.Status = stoppedBy(ctx)
	}
	if cutShort || counts.Total() == 0 {
		result.Estimate = math.NaN()
	}
	return result, failure
}

// drawInRounds doubles the samples of all choices together. A batch that is cut
// off is lost, so this keeps about half or more of what was paid for.
func drawInRounds(ctx context.Context, s sim.Simulator, opt Options, counts *Counts, each int64) error {
	const smallestRound = 4
	rounds := []int64{each}
	for n := each / 2; n >= smallestRound; n /= 2 {
		rounds = append(rounds, n)
	}
	for _, n := range slices.Backward(rounds) {
		if err := counts.DrawEach(ctx, s, opt.Seed, n); err != nil {
			return err
		}
		opt.report(Progress{Samples: counts.Total()})
	}
	return nil
}
