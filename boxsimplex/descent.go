package boxsimplex

// Stochastic mirror descent on f(x,y) = yᵀ(Mx + c) + bᵀx. One step draws
//
//	i ~ y        and estimates gx = M_i + b of the gradient in x,
//	j ~ uniform  and estimates gy = m·(M_j·x + c_j)·e_j of the gradient in y,
//
// both at the current point, and then moves
//
//	x = clip(x − ηx·gx),   y_j ∝ y_j·exp(ηy·gy_j).
//
// The answer is the average of the points at which gradients were drawn. Both
// averages are lazy, so a step costs O(log m) plus the size of its samples.
// See [Variance.Theorem] for the steps under which the expected gap is small.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// An Entry is one term of a sparse vector. Terms of one column add up.
type Entry struct {
	Column int
	Value  float64
}

// A Sampler is a game seen only through unbiased, independent estimates. Each
// method appends its estimate to the slice that it is given.
type Sampler interface {
	// Size returns the shape of M.
	Size() (rows, columns int)
	// Row estimates a row of M and its entry of c.
	Row(row int, to []Entry) (entries []Entry, offset float64, err error)
	// Linear estimates b.
	Linear(to []Entry) []Entry
}

// A Side is the range of one coordinate of x, with its step size ηx.
type Side struct{ Lower, Upper, Step float64 }

// A Stage is a run of steps with fixed step sizes.
type Stage struct {
	Steps int64
	// Box has one side for each column.
	Box []Side
	// RowStep is ηy.
	RowStep float64
	// Baseline is taken from every estimate of M_j·x + c_j. That leaves the game
	// as it is, and lowers the noise if it is near their mean.
	Baseline float64
	// X and Y are the start. Nil stands for the centre of the box, and for uniform.
	// X is moved into the box, and Y is divided by its sum.
	X, Y []float64
	// Seed determines the draws of rows. Give each stage its own.
	Seed uint64
	// Progress, if not nil, is called every thousand steps or so.
	Progress func()
}

// An Average sums up a stage.
type Average struct {
	// X and Y are the mean of the points visited.
	X, Y []float64
	// Steps counts the steps taken.
	Steps int64
	// Payoff is the mean estimate of M_j·x + c_j over uniform rows, and Noise
	// its standard deviation.
	Payoff, Noise float64
}

type descent struct {
	sampler Sampler
	random  rand.PCG
	x       []coordinate
	y       simplex
	// move and probe hold the samples for the gradients in x and in y.
	move, probe []Entry
	// clock, payoffs and squares count and sum over the stage.
	clock            int64
	payoffs, squares float64
}

// A coordinate has had its value since a step; sum covers the steps before.
type coordinate struct {
	Side
	value, sum float64
	since      int64
}

func (c *coordinate) settle(clock int64) {
	c.sum += c.value * float64(clock-c.since)
	c.since = clock
}

func (c *coordinate) clip() {
	if c.value < c.Lower {
		c.value = c.Lower
	} else if c.value > c.Upper {
		c.value = c.Upper
	}
}

// Descend runs one stage of stochastic mirror descent. It is the loop under
// [Game.Solve], for games that can only be sampled. If ctx ends or the sampler
// fails, it returns the average so far with the error. Steps allocate nothing.
func Descend(ctx context.Context, s Sampler, stage Stage) (Average, error) {
	d, err := newDescent(s, stage)
	if err != nil {
		return Average{}, err
	}
	const stepsBetweenChecks, stepsBetweenReports = 8, 1024 // a sampler may be slow
	gain := stage.RowStep * float64(len(d.y.rows))
	for err == nil && d.clock < stage.Steps {
		if d.clock%stepsBetweenChecks == 0 && ctx.Err() != nil {
			return d.average(stage.Baseline), ctx.Err()
		}
		if d.clock%stepsBetweenReports == 0 && stage.Progress != nil {
			stage.Progress()
		}
		err = d.step(gain, stage.Baseline)
	}
	return d.average(stage.Baseline), err
}

func newDescent(s Sampler, stage Stage) (*descent, error) {
	rows, columns := s.Size()
	if err := stage.check(rows, columns); err != nil {
		return nil, err
	}
	d := &descent{sampler: s, x: make([]coordinate, columns), y: newSimplex(rows, stage.Y)}
	d.random.Seed(stage.Seed, 0x64657363656e74)
	for j, side := range stage.Box {
		d.x[j] = coordinate{Side: side, value: side.Lower/2 + side.Upper/2}
		if stage.X != nil {
			d.x[j].value = stage.X[j]
			d.x[j].clip()
		}
	}
	return d, nil
}

func (s Stage) check(rows, columns int) error {
	switch {
	case rows < 1 || columns < 1:
		return fmt.Errorf("the game has %d rows and %d columns; it needs at least one of each", rows, columns)
	case len(s.Box) != columns:
		return fmt.Errorf("the box has %d sides, but the game has %d columns", len(s.Box), columns)
	case !finite(s.RowStep, s.Baseline, s.RowStep*float64(rows)) || s.RowStep < 0:
		return errors.New("a stage needs a finite baseline, and a finite row step that is not negative")
	case s.X != nil && (len(s.X) != columns || !finite(s.X...)):
		return fmt.Errorf("the start X must be %d finite numbers, one for each column", columns)
	case s.Y != nil && (len(s.Y) != rows || slices.Min(s.Y) < 0 || !usable(slices.Max(s.Y))):
		return fmt.Errorf("the start Y must be %d probabilities, one for each row", rows)
	}
	for j, side := range s.Box {
		if !finite(side.Lower, side.Upper, side.Step) || side.Lower > side.Upper || side.Step < 0 {
			return fmt.Errorf("side %d of the box is %+v; it needs finite ends in order and a step that is not negative", j, side)
		}
	}
	return nil
}

var errBadSample = errors.New("the sampler gave a number that is not finite, or a column outside the game")

func (d *descent) step(gain, baseline float64) error {
	uniform, _ := bits.Mul64(d.random.Uint64(), uint64(len(d.y.rows)))
	probe, payoff, err := d.sampler.Row(int(uniform), d.probe[:0])
	if err != nil {
		return err
	}
	move, _, err := d.sampler.Row(d.y.draw(d.random.Uint64()), d.move[:0])
	if err != nil {
		return err
	}
	move = d.sampler.Linear(move)
	d.probe, d.move = probe, move

	x := d.x
	payoff -= baseline
	for _, e := range probe {
		if uint(e.Column) >= uint(len(x)) {
			return errBadSample
		}
		payoff += e.Value * x[e.Column].value
	}
	for _, e := range move {
		if uint(e.Column) >= uint(len(x)) || math.IsNaN(e.Value*0) {
			return errBadSample
		}
	}
	if math.IsNaN(payoff * 0) {
		return errBadSample
	}

	d.clock++
	d.payoffs += payoff
	d.squares += payoff * payoff
	for _, e := range move {
		c := &x[e.Column]
		c.settle(d.clock)
		c.value -= c.Step * e.Value
	}
	// Terms of one column may cancel, so clip only after all of them.
	for _, e := range move {
		x[e.Column].clip()
	}
	d.y.advance(int(uniform), gain*payoff)
	return nil
}

func (d *descent) average(baseline float64) Average {
	a := Average{X: make([]float64, len(d.x)), Y: d.y.average(), Steps: d.clock, Payoff: baseline}
	steps := float64(d.clock)
	for j := range d.x {
		c := d.x[j]
		if c.settle(d.clock); steps > 0 {
			c.value = c.sum / steps
			c.clip()
		}
		a.X[j] = c.value
	}
	if steps > 0 {
		mean := d.payoffs / steps
		a.Payoff, a.Noise = baseline+mean, math.Sqrt(max(0, d.squares/steps-mean*mean))
	}
	return a
}

func finite(values ...float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return false
		}
	}
	return true
}
