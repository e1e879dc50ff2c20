package plan

// What counts prove at all times, however the choices to sample were picked.
//
// A region spends a quarter of its δ on each of four events. Each rests on Ville's
// inequality: a nonnegative martingale that starts at 1 ever reaches 1/δ with
// probability at most δ. There are S states and A choices.
//
//   - Laws. Every choice's true law lies within KL distance β/n of its counts. The
//     martingale is a mixture of Dirichlet likelihoods over the true one. δ/4A each.
//   - Optimum. For one true optimal policy and its true bias v, each of the at most S
//     means P·v is below overBall. δ/4S each.
//   - Policies. The same, from above and from below, for every deterministic policy
//     with its own bias. δ/(8S × the number of policies) each.
//   - Rewards. Every mean reward that is not known is bounded both ways. δ/8A each.
//
// In the last three the martingale is the Beta(½,½) mixture of the bets in mean.go,
// which trails the best of them by a factor of at most 2√(n+1).
//
// A bias is unknown, but it is not random, and that is all these events need: see
// outlook.go. They bound one direction, so their thresholds do not grow with the
// number of successors as that of Laws does. Each choice takes the smallest radius
// that applies to the question.

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/sim"
)

// An end is one end of the interval. The lower end is found as the upper end for
// the rewards 1 − r, so that chance always maximises.
type end int

const (
	upperEnd end = iota
	lowerEnd
)

func (e end) orient(reward float64) float64 {
	if e == lowerEnd {
		return 1 - reward
	}
	return reward
}

// A question tells whose gain is to be bounded, and so which events apply.
type question int

const (
	aboutOptimum question = iota
	aboutDeterministic
	aboutAnyPolicy
)

// A region is the set of models that some counts leave possible.
type region struct {
	counts *Counts
	scale  scale
	// support is nil, or has for each choice nil or its possible successors.
	support [][]int32
	threads par.Threads
	// quarter is ln(4/δ).
	quarter float64
	// lawThreshold is each choice's β.
	lawThreshold []float64
}

func newRegion(counts *Counts, units scale, support [][]int32, delta float64, threads par.Threads) *region {
	r := &region{counts: counts, scale: units, support: support, threads: threads, quarter: math.Log(4) - math.Log(delta)}
	r.lawThreshold = make([]float64, len(counts.rows))
	level := r.quarter + math.Log(float64(len(counts.rows)))
	r.eachChoice(func(choice int) {
		outcomes := counts.space.States()
		if declared := r.supportOf(choice); declared != nil {
			outcomes = len(declared)
		}
		r.lawThreshold[choice] = level + mixtureRegret(counts.rows[choice], counts.samples[choice], outcomes)
	})
	return r
}

func (r *region) supportOf(choice int) []int32 {
	if r.support == nil || len(r.support[choice]) == 0 {
		return nil
	}
	return r.support[choice]
}

func (r *region) eachChoice(do func(choice int)) {
	const workPerChoice = 500
	choices := len(r.counts.rows)
	r.threads.For(par.NewSplit(choices, workPerChoice*int64(choices)), func(lo, hi int) {
		for choice := lo; choice < hi; choice++ {
			do(choice)
		}
	})
}

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// mixtureRegret is the logarithm of the greatest likelihood of the counts over
// their likelihood under three Dirichlet priors, from sparse to flat.
func mixtureRegret(row sim.Tally, samples int64, outcomes int) float64 {
	n, k := float64(samples), float64(outcomes)
	best := 0.0
	for _, o := range row {
		best += float64(o.Count) * math.Log(float64(o.Count)/n)
	}
	var logs [3]float64
	for i, alpha := range [...]float64{1 / k, 1 / math.Sqrt(k), 0.5} {
		logs[i] = lgamma(k*alpha) - lgamma(n+k*alpha) - float64(len(row))*lgamma(alpha)
		for _, o := range row {
			logs[i] += lgamma(float64(o.Count) + alpha)
		}
	}
	most, sum := max(logs[0], logs[1], logs[2]), 0.0
	for _, l := range logs {
		sum += math.Exp(l - most)
	}
	rounding := 0x1p-50 * float64(len(row)+4) * (n + k) * math.Log(n+k)
	return best - most - math.Log(sum/3) + rounding
}

// betRegret is the most by which the mixture of bets trails the best, in logarithms.
func betRegret(n float64) float64 { return math.Log(2) + math.Log1p(n)/2 }

// level is the threshold of the one-directional event that answers a question.
func (r *region) level(q question) float64 {
	space := r.counts.space
	level := r.quarter + math.Log(float64(space.States()))
	switch q {
	case aboutAnyPolicy:
		return math.Inf(1)
	case aboutDeterministic:
		level += math.Log(2)
		for state := range space.States() {
			level += math.Log(float64(space.Actions(state)))
		}
	}
	return level
}

// outlook returns the bounds of every choice for one end and one question.
func (r *region) outlook(e end, q question) *outlook {
	o := &outlook{region: r, end: e, balls: make([]evidence, len(r.counts.rows))}
	level, rewardLevel := r.level(q), r.quarter+math.Log(2*float64(len(o.balls)))
	r.eachChoice(func(choice int) {
		n, ball := float64(r.counts.samples[choice]), &o.balls[choice]
		*ball = evidence{row: r.counts.rows[choice], samples: n, reward: 1}
		if n > 0 {
			ball.radius = min(r.lawThreshold[choice], level+betRegret(n)) / n
		}
		if known := r.counts.space.Expected; known != nil {
			ball.reward = e.orient(r.scale.toUnit(known[choice]))
		} else if n > 0 {
			var rewards sample
			o.addRewards(&rewards, r.counts.pooled(choice), 1, 0)
			bound := rewards.overBall(1, (rewardLevel+betRegret(n))/n)
			ball.reward, ball.rewardWidth = bound.value, bound.value-bound.mean
		}
	})
	return o
}
