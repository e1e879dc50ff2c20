package check

// Three theorems. Each gives a lower bound on what the policy earns and an upper
// bound on what any policy earns, so its interval encloses both.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

var nothing = mdp.Interval{Lower: math.Inf(1), Upper: math.Inf(-1)}

// Gain returns the least residual of the policy and the greatest of any choice.
//
// Summed along a run, the terms in h cancel, so a policy's gain is a time
// average of its residuals. Without a discount the interval therefore holds the
// gain from every state. Only the slow check of a wide vector heeds ctx.
func (p *Problem) Gain(ctx context.Context, h *Vector, policy []int32, threads par.Threads) mdp.Interval {
	p.fill(h)
	// Where nothing can be skipped, the range of h counts as infinite.
	top, span := math.Inf(1), math.Inf(1)
	if h.Low == nil && h.Wide == nil && p.Duration == nil && !p.Rates && p.Fuzz == 0 {
		top = slices.Max(h.High)
		span = top - slices.Min(h.High)
	}
	own := threads.Reduce(par.NewSplit(p.States(), int64(p.Transitions())), func(lo, hi int) mdp.Interval {
		bounds := nothing
		for s := lo; s < hi; s++ {
			if h.Wide != nil && ctx.Err() != nil {
				return everything
			}
			first, end := p.ChoicesOf(s)
			chosen := first + int(policy[s])
			if !p.surelyWithin(bounds, s, chosen, h.High, span) {
				bounds = Join(bounds, p.Residual(s, chosen, h))
			}
			// A reward this low stays below the bound even if the choice leads
			// straight to the top of h, so its row need not be read.
			rise, decay := p.Discount*(top-h.High[s]), (1-p.Discount)*h.High[s]
			hopeless := bounds.Upper - rise + decay - 0x1p-48*(math.Abs(bounds.Upper)+rise+math.Abs(decay)) - 0x1p-1020
			below := mdp.Interval{Lower: math.Inf(-1), Upper: bounds.Upper}
			for c := first; c < end; c++ {
				if c != chosen && !(p.Sign*p.Reward[c] <= hopeless) && !p.surelyWithin(below, s, c, h.High, span) {
					bounds.Upper = max(bounds.Upper, p.Residual(s, c, h).Upper)
				}
			}
		}
		return bounds
	}, Join)
	return p.Part.Hull(own)
}

// Values bounds the discounted value of each state.
//
// A policy's value is h plus the discounted sum of its residuals, so it lies
// within h + [least, greatest residual]/(1−α). The two ends may use different h.
func (p *Problem) Values(ctx context.Context, below, above *Vector, policy []int32, threads par.Threads) []mdp.Interval {
	tail := p.Gain(ctx, below, policy, threads)
	if above != below {
		tail.Upper = p.Gain(ctx, above, policy, threads).Upper
	}
	if tail != (mdp.Interval{}) {
		tail.Lower = padded(tail.Lower / (1 - p.Discount)).Lower
		tail.Upper = padded(tail.Upper / (1 - p.Discount)).Upper
	}
	values := make([]mdp.Interval, p.States())
	threads.For(par.NewSplit(len(values), 16*int64(len(values))), func(lo, hi int) {
		for s := lo; s < hi; s++ {
			values[s] = Add(mdp.Interval{Lower: below.At(s).Lower, Upper: above.At(s).Upper}, tail)
		}
	})
	return values
}

// Gains bounds the gain of each state where it may differ between states.
//
// Every run ends up using only choices inside an end component. If above is at
// least the residual of all those, and no choice raises above on average, then
// no policy's gain exceeds above. The mirror image, over the policy's own
// choices and closed classes, puts its gain at or over below. A vector that is
// nil or fails its test is replaced by the best constant that passes.
func (p *Problem) Gains(ctx context.Context, ends graph.EndComponents, h, below, above *Vector, policy []int32, threads par.Threads) ([]mdp.Interval, error) {
	classes, err := graph.Graph{Rows: &p.Rows, Policy: policy}.ClosedClasses(ctx)
	if err != nil {
		return nil, err
	}
	type verdict struct {
		constant               mdp.Interval
		belowHolds, aboveHolds bool
	}
	v := threads.Reduce(par.NewSplit(p.States(), 4*int64(p.Transitions())), func(lo, hi int) verdict {
		constant, belowHolds, aboveHolds := nothing, below != nil, above != nil
		for s := lo; s < hi && (s > lo && h.Wide == nil || ctx.Err() == nil); s++ {
			first, end := p.ChoicesOf(s)
			for c := first; c < end; c++ {
				aboveHolds = aboveHolds && p.drift(s, c, above).Upper <= 0
				if ends.Inside(c) {
					residual := p.Residual(s, c, h)
					constant.Upper = max(constant.Upper, residual.Upper)
					aboveHolds = aboveHolds && p.excess(s, c, residual, h, above).Upper <= 0
				}
			}
			chosen := first + int(policy[s])
			belowHolds = belowHolds && p.drift(s, chosen, below).Lower >= 0
			if classes.Of[s] != graph.None {
				residual := p.Residual(s, chosen, h)
				constant.Lower = min(constant.Lower, residual.Lower)
				belowHolds = belowHolds && p.excess(s, chosen, residual, h, below).Lower >= 0
			}
		}
		return verdict{constant, belowHolds, aboveHolds}
	}, func(a, b verdict) verdict {
		return verdict{Join(a.constant, b.constant), a.belowHolds && b.belowHolds, a.aboveHolds && b.aboveHolds}
	})
	if ctx.Err() != nil { // some states may have been left out
		return nil, ctx.Err()
	}
	constant, belowHolds, aboveHolds := v.constant, v.belowHolds, v.aboveHolds
	gains := slices.Repeat([]mdp.Interval{constant}, p.States())
	for s := range gains {
		if belowHolds {
			gains[s].Lower = max(constant.Lower, below.At(s).Lower)
		}
		if aboveHolds {
			gains[s].Upper = min(constant.Upper, above.At(s).Upper)
		}
	}
	return gains, nil
}
