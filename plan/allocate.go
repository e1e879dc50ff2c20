package plan

// Where to sample next. Nothing here bears on a proof.
//
// A choice adds to the width its own width times its visits in the two extreme
// chains. Taking that as w·√(n/t) for t samples in place of n, the cheapest way to
// narrow the interval has t in proportion to (w·√n)^(2/3).

import (
	"math"
	"slices"
)

const (
	// One round aims to remove at most this share of the width, and at least
	// leastStep of ε.
	longestStep = 0.25
	leastStep   = 0.004
	// mostGrowth limits a choice's samples in a round, as its visits may change.
	mostGrowth = 3
	// All samples together grow by a share between these, by the distance from the goal.
	leastGrowth, farGrowth = 0.002, 0.5
	// Every choice has at least this share of the average number of samples.
	floorShare = 0.01
)

// narrowing is the w for which Q falls at the rate of w/√n as samples are added.
func (p prospect) narrowing(samples float64) float64 {
	if p.from.stake == 0 {
		return max(p.width(), 2*p.stake*p.from.radius+p.from.rewardWidth)
	}
	return 2 * p.stake * p.from.radius * samples / p.from.samples
}

// allocate returns how many samples each choice should have after this round.
func (c *certifier) allocate(ends [2]settled, width float64) []int64 {
	have := make([]float64, len(c.counts.samples))
	for choice, n := range c.counts.samples {
		have[choice] = float64(n)
	}
	if slices.Min(have) < firstSamples {
		return c.withinBudget(slices.Repeat([]float64{firstSamples}, len(have)))
	}
	shares, total := make([]float64, len(have)), 0.0
	for _, end := range ends {
		for choice, often := range end.visits {
			if often > 0 {
				// A choice that has only ever led to the top has no width yet, but may.
				p := end.prospects[choice]
				share := often * max(p.narrowing(have[choice]), min(p.from.radius, 1)*width)
				shares[choice], total = shares[choice]+share, total+share
			}
		}
	}
	step := min(max(0.9*(width-c.accuracy), leastStep*c.accuracy), longestStep*total)
	wanted := cheapestTargets(have, shares, step)
	c.addRivals(ends[upperEnd], have, wanted)
	sum := 0.0
	for _, t := range wanted {
		sum += t
	}
	// Far from the goal the extreme chains hide in one neglected corner after another.
	// Even samples mend all corners at once, and keep the rounds few.
	growth := min(max((width/c.accuracy-1)/100, leastGrowth), farGrowth)
	even := max((1+growth)*float64(c.counts.total)-sum, 0) / float64(len(wanted))
	for choice, t := range wanted {
		wanted[choice] = max(t+even, floorShare*sum/float64(len(wanted)))
	}
	return c.withinBudget(wanted)
}

// cheapestTargets finds by bisection the least samples that remove step from the width.
func cheapestTargets(have, shares []float64, step float64) []float64 {
	// With the factor f, a choice's samples grow by (f·urgency)².
	urgency := make([]float64, len(have))
	for i := range have {
		urgency[i] = math.Cbrt(shares[i] / have[i])
	}
	targets := slices.Clone(have)
	if !(step > 0) {
		return targets
	}
	lo := 1 / slices.Max(urgency)
	hi := lo * 1e6
	for range 24 {
		factor, removed := math.Sqrt(lo)*math.Sqrt(hi), 0.0
		for i, u := range urgency {
			if factor*u > 1 {
				removed += shares[i] * (1 - 1/(factor*u))
			}
		}
		if removed < step {
			lo = factor
		} else {
			hi = factor
		}
	}
	for i, u := range urgency {
		targets[i] *= min(max(hi*u*hi*u, 1), mostGrowth)
	}
	return targets
}

// addRivals samples the actions that would take the lead at the upper end once the
// leader's Q has fallen. Waiting for each to lead would take a round for each.
func (c *certifier) addRivals(upper settled, have, wanted []float64) {
	for state := range upper.h {
		var level float64
		for choice := range choicesOf(c.counts.space, state) {
			if p := upper.prospects[choice]; upper.view.chance[choice] > 0 {
				level = p.q() - p.narrowing(have[choice])*(1-math.Sqrt(have[choice]/wanted[choice]))
			}
		}
		for choice := range choicesOf(c.counts.space, state) {
			if p := upper.prospects[choice]; upper.view.chance[choice] == 0 && p.q() > level {
				left := max(1-(p.q()-level)/p.narrowing(have[choice]), 0)
				wanted[choice] = max(wanted[choice], have[choice]*min(1/(left*left), 2))
			}
		}
	}
}

// withinBudget rounds targets up, and scales the new samples down to the budget.
func (c *certifier) withinBudget(wanted []float64) []int64 {
	more := 0.0
	for choice, n := range c.counts.samples {
		wanted[choice] = max(math.Ceil(wanted[choice])-float64(n), 0)
		more += wanted[choice]
	}
	targets, left := slices.Clone(c.counts.samples), c.Budget-c.counts.total
	share, owed := min(float64(left)/more, 1), 0.5
	for choice := range targets {
		owed += share * wanted[choice]
		extra := min(int64(owed), left)
		targets[choice], left, owed = targets[choice]+extra, left-extra, owed-float64(extra)
	}
	return targets
}
