package boxsimplex

// Steps for a finite budget, with no guarantee. The theorem sizes its steps for
// the worst noise anywhere in the box. Here the run is cut into growing stages,
// and each starts from the average of the last with steps sized for the noise
// that was measured there. Starting from the average also drains the rotation
// about the saddle point, which the noise feeds and nothing else damps.

import (
	"math"
	"slices"
)

const (
	// Each stage is this share of all the steps up to its end.
	stageShare = 0.3
	// The first stage probes a row about so many times.
	firstProbes = 10
	// This share of y is spread evenly at a restart, so that a row which was given
	// up too early can return.
	revival = 1e-6
)

// Schedule cuts a number of steps into growing stages.
func Schedule(steps int64, rows int) []int64 {
	var lengths []int64
	for steps > firstProbes*int64(max(rows, 1)) {
		lengths = append(lengths, int64(stageShare*float64(steps)))
		steps -= lengths[len(lengths)-1]
	}
	lengths = append(lengths, steps)
	slices.Reverse(lengths)
	return lengths
}

// Origin stands in for the average before the first stage: x is zero, y uniform,
// and payoffs are guessed to lie within noise of a mean.
func Origin(rows, columns int, payoff, noise float64) Average {
	y := slices.Repeat([]float64{1 / float64(rows)}, rows)
	return Average{X: make([]float64, columns), Y: y, Payoff: payoff, Noise: noise}
}

// Restart returns a stage that starts from a, with the row step that suits its
// length and the noise measured in a.
func (a Average) Restart(steps int64, box []Side, seed uint64) Stage {
	m := float64(len(a.Y))
	stage := Stage{Steps: steps, Box: box, Baseline: a.Payoff, X: a.X, Y: make([]float64, len(a.Y)), Seed: seed}
	for i, y := range a.Y {
		stage.Y[i] = y + revival/m
	}
	// Without noise all rows paid alike, and there is no direction to move in.
	if a.Noise > 0 {
		stage.RowStep = math.Sqrt(math.Log(m)/m/float64(max(steps, 1))) / a.Noise
	}
	return stage
}
