package plan

// A trial fixes a policy and a bet on every choice, and then looks only at new samples.
//
// The region pays for not knowing which policy and which stakes will be wanted. After
// a pilot of a few per cent of the samples, both can be guessed well. Given the pilot
// they are constants, as are the true biases, so each bet is a single martingale
// (mean.go) and its threshold is the bare ln(1/δ') of Ville's inequality.
//
// Each end has half of the trial's δ, divided among the states by weights that the
// pilot fixes too. At the upper end a state's part goes whole to each of its actions,
// as only that of the one true optimal policy has to hold. At the lower end it is
// divided among the fixed policy's actions by their chances. A bad guess costs
// samples, never the guarantee.

import (
	"context"
	"math"
	"slices"
)

const (
	// A trial opens when bets on the pilot itself would leave a width of this many ε,
	// or when the budget has only so many times the pilot left.
	openingWidth  = 5.0
	widestOpening = 0.25
	budgetOpening = 16
	// A trial that has taken this many times its plan gives way to a new one.
	trialPatience = 2.5
	// evenWeight is the share of δ that is spread evenly over the states.
	evenWeight = 0.1
)

type trial struct {
	// Accuracy is the ε that it was opened for, and Until the total of samples at
	// which it is given up.
	Accuracy float64 `json:"accuracy"`
	Until    float64 `json:"until"`
	// Chance is the policy of the lower end, by choice.
	Chance []float64 `json:"chance"`
	// Weight is by state and adds up to 1; Stake is by end and choice.
	Weight []float64    `json:"weight"`
	Stake  [2][]float64 `json:"stake"`

	fresh *Counts
}

// trialLevel is ln(1/δ') for one end of trial number k.
func trialLevel(delta float64, k int) float64 {
	share := 1 - 2*regionShare
	if k > 1 {
		share = regionShare / (float64(k) * float64(k-1))
	}
	return -math.Log(share/2) - math.Log(delta)
}

func (t *trial) spent(c *certifier) bool {
	return float64(c.counts.total) > t.Until || t.Accuracy != c.accuracy
}

// apart returns how far the ends lie apart, and the part of that which is their
// widths. The rest is what the lower end's policy seems to lose.
func apart(ends [2]settled) (distance, widths float64) {
	return ends[upperEnd].bound + ends[lowerEnd].bound - 1, ends[upperEnd].width() + ends[lowerEnd].width()
}

// reviewTrial ends a trial whose policy clearly loses so much that to start again is
// cheaper than to go on.
func (c *certifier) reviewTrial(ctx context.Context, now *standing, ends [2]settled) {
	distance, widths := apart(ends)
	loses := distance-widths > max(c.accuracy/3, widths/4)
	if lower := ends[lowerEnd]; loses && distance > c.opening() {
		// The gain may just depend on the start, so look for a policy that does better.
		free := lower.region.outlook(lowerEnd, aboutDeterministic)
		v := free.settle(ctx, lower.h, c.accuracy/100)
		now.offer(free, v)
		loses = lower.bound-v.bound > c.accuracy/3
	}
	if loses {
		now.Trial = nil
	}
}

func (c *certifier) opening() float64 { return min(openingWidth*c.accuracy, widestOpening) }

// inform adds the bets of trial number k to an outlook.
func (t *trial) inform(o *outlook, delta float64, k int) {
	if o.end == lowerEnd {
		o.chance = t.Chance
	}
	o.bets = t.evidence(o, t.fresh, trialLevel(delta, k))
	for choice := range o.bets {
		o.bets[choice].stake = t.Stake[o.end][choice]
	}
}

func (t *trial) evidence(o *outlook, counts *Counts, level float64) []evidence {
	all := make([]evidence, len(o.balls))
	for state, weight := range t.Weight {
		for choice := range choicesOf(counts.space, state) {
			e := evidence{row: counts.rows[choice], samples: float64(counts.samples[choice]), joint: counts.space.Expected == nil}
			if !e.joint {
				e.reward = o.balls[choice].reward
			}
			e.radius = level - math.Log(weight)
			if o.chance != nil && o.chance[choice] > 0 {
				e.radius -= math.Log(o.chance[choice])
			}
			e.radius /= max(e.samples, 1)
			all[choice] = e
		}
	}
	return all
}

// openTrial returns trial number k, or nil if it is too early or too late.
func (c *certifier) openTrial(ctx context.Context, ends [2]settled, k int) *trial {
	total := float64(c.counts.total)
	room := float64(c.Budget)/total - 1
	early := room > budgetOpening
	if slices.Min(c.counts.samples) < firstSamples || room < 1 || early && ends[upperEnd].width() > c.opening() {
		return nil
	}
	t := &trial{Accuracy: c.accuracy, Weight: c.stateWeights(ends[:]), fresh: NewCounts(c.counts.space, c.counts.info)}
	// Forecast the end of the trial as the pilot's frequencies, with more samples.
	growth := 1.0
	for pass := range 3 {
		for e := range ends {
			o := *ends[e].outlook
			if o.end == lowerEnd {
				o.chance = c.given // and not an earlier trial's policy
			}
			o.balls, o.bets = t.evidence(&o, c.counts, trialLevel(c.Delta, k)), nil
			for choice := range o.balls {
				o.balls[choice].radius /= growth
			}
			ends[e] = c.settle(ctx, &o, ends[e].h, 0)
		}
		distance, widths := apart(ends)
		if math.IsNaN(distance+widths) || pass == 0 && early && distance > c.opening() {
			return nil
		}
		t.Weight, t.Until = c.stateWeights(ends[:]), total*(1+trialPatience*growth)
		aim := c.accuracy - min(max(distance-widths, 0), c.accuracy/2)
		growth = min(max(growth*math.Pow(widths/aim, 2), 1), room)
	}
	t.Chance = ends[lowerEnd].view.chance
	for e, end := range ends {
		t.Stake[e] = make([]float64, len(end.prospects))
		for choice, p := range end.prospects {
			if t.Stake[e][choice] = 1; p.from != nil {
				// Leave room for h to move, as a bet says nothing below top − stake.
				t.Stake[e][choice] = max(p.stake, 1.2*(p.from.ceiling(end.h, p.top)-p.value), c.accuracy)
			}
		}
	}
	return t
}

// width is how far the bound lies from what the samples average.
func (s settled) width() (width float64) {
	for choice, often := range s.visits {
		if often > 0 {
			width += often * s.prospects[choice].width()
		}
	}
	return width
}

// stateWeights favours the states that make the width.
func (c *certifier) stateWeights(ends []settled) []float64 {
	weights, total := make([]float64, c.counts.space.States()), 0.0
	for state := range weights {
		weights[state] = math.SmallestNonzeroFloat64 / 0x1p-100
		for _, end := range ends {
			for choice := range choicesOf(c.counts.space, state) {
				if often := end.visits[choice]; often > 0 {
					weights[state] += often * end.prospects[choice].width()
				}
			}
		}
		total += weights[state]
	}
	for state, w := range weights {
		weights[state] = evenWeight/float64(len(weights)) + (1-evenWeight)*w/total
	}
	return weights
}
