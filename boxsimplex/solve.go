package boxsimplex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// DefaultSteps is the most steps that [Game.Solve] takes unless told otherwise.
const DefaultSteps = 20_000_000

// Options adjusts [Game.Solve]. The zero value works.
type Options struct {
	// Tolerance is the duality gap wanted. Zero means a hundredth of the largest
	// payoff that the box allows.
	Tolerance float64
	// Steps is the most steps to take. Zero means [DefaultSteps].
	Steps int64
	// Theorem takes the fixed steps of [Variance.Theorem], after which the expected
	// gap is within the tolerance. If they are more than Steps, none is taken and the
	// error is [ErrTooManySteps]. By default the steps adapt, and the gap is
	// checked after each of a few dozen stages.
	Theorem bool
	// Seed determines the result.
	Seed uint64
}

// ErrTooManySteps is wrapped by the error for a theorem's run that is not started.
var ErrTooManySteps = errors.New("the theorem needs more steps than are allowed")

// A Solution is a point for each player, with what it secures.
type Solution struct {
	X, Y []float64
	// Lower and Upper enclose the game's value. See [Game.Bounds].
	Lower, Upper float64
	// Converged is true if the gap is within the tolerance.
	Converged bool
	Steps     int64
}

// Gap returns the duality gap. Neither player can gain more by changing its point.
func (s *Solution) Gap() float64 { return s.Upper - s.Lower }

// Solve looks for a saddle point. If ctx ends or the steps run out, it returns
// the best points so far, with their true bounds and no error. It takes one
// float for each entry of M, and reads all of M once for each stage.
func (g *Game) Solve(ctx context.Context, opt Options) (*Solution, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	if !(opt.Tolerance >= 0) || !usable(opt.Tolerance) || opt.Steps < 0 {
		return nil, fmt.Errorf("the tolerance is %v and the steps are %d; both must be finite and not negative", opt.Tolerance, opt.Steps)
	}
	sampler := newGameSampler(g, opt.Seed)
	if opt.Tolerance == 0 {
		opt.Tolerance = max(sampler.variance.Payoff+g.Radius*sampler.linear.norm(), leastRadius) / 100
	}
	if opt.Steps == 0 {
		opt.Steps = DefaultSteps
	}
	last := Origin(len(g.M), g.Columns, 0, sampler.variance.Payoff)
	best := &Solution{Lower: math.Inf(-1), Upper: math.Inf(1)}
	best.offer(g, last, opt.Tolerance)
	run := func(stage Stage) (err error) {
		if last, err = Descend(ctx, sampler, stage); err != nil && ctx.Err() == nil {
			return err
		}
		best.offer(g, last, opt.Tolerance)
		return nil
	}

	if opt.Theorem {
		stage, steps := sampler.variance.Theorem(len(g.M), g.box(0), opt.Tolerance)
		if steps > float64(opt.Steps) {
			return nil, fmt.Errorf("%w: %.3g, against %d; allow more, or widen the tolerance", ErrTooManySteps, steps, opt.Steps)
		}
		stage.Seed = opt.Seed
		return best, run(stage)
	}
	for k, steps := range Schedule(opt.Steps, len(g.M)) {
		if best.Converged || ctx.Err() != nil {
			break
		}
		if err := run(last.Restart(steps, g.box(sampler.columnStep(steps)), opt.Seed<<8+uint64(k))); err != nil {
			return nil, err
		}
	}
	return best, nil
}

func (g *Game) box(step float64) []Side {
	return slices.Repeat([]Side{{-g.Radius, g.Radius, step}}, g.Columns)
}

// offer keeps each player's better point. Their bounds do not depend on each other.
func (s *Solution) offer(g *Game, a Average, tolerance float64) {
	lower, upper := g.bounds(a.X, a.Y)
	if lower > s.Lower {
		s.Y, s.Lower = a.Y, lower
	}
	if upper < s.Upper {
		s.X, s.Upper = a.X, upper
	}
	s.Steps += a.Steps
	s.Converged = s.Gap() <= tolerance
}
