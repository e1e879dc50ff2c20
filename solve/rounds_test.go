package solve_test

// Models on which plain policy iteration takes hundreds of rounds.

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

// Two hills draw a walker, and the border between them starts far from its place.
func TestBorderCrossesALongLineInFewRounds(t *testing.T) {
	t.Parallel()
	const n, pushCost = 20_000, 0.3
	m := generate(t, n, func(s int) []action {
		height, left, right := math.Sin(9*float64(s)/n), max(s-1, 0), min(s+1, n-1)
		return []action{either(left, right, 0.5, height), either(left, right, 0.6, height-pushCost), either(left, right, 0.4, height-pushCost)}
	})
	result := certified(t, m, solve.Options{})
	// Always pushing keeps the walker within a few steps of a top.
	if result.Rounds > 100 || result.Gain < 1-pushCost-1e-4 || result.Gain > 1 {
		t.Errorf("gain %v after %d rounds", result.Gain, result.Rounds)
	}
}

// A move fails one time in five, and the far corner pays 1 and leads to the start.
func TestGridWithOneGoalTakesFewRounds(t *testing.T) {
	t.Parallel()
	const side = 150
	m := generate(t, side*side, func(s int) (moves []action) {
		if s == side*side-1 {
			return []action{to(0, 1)}
		}
		for _, step := range [][2]int{{-1, 0}, {0, -1}, {1, 0}, {0, 1}} {
			x, y := min(max(s/side+step[0], 0), side-1), min(max(s%side+step[1], 0), side-1)
			moves = append(moves, either(x*side+y, s, 0.2, 0))
		}
		return moves
	})
	result := certified(t, m, solve.Options{})
	if assertHolds(t, result.Interval, 1/(1+2*(side-1)/0.8)); result.Rounds > 20 {
		t.Errorf("took %d rounds", result.Rounds)
	}
}

// On these mazes, solves that are good only on average lead to ever more traps.
func TestNearlyDeterministicMazesTakeFewRounds(t *testing.T) {
	t.Parallel()
	for _, size := range []map[string]float64{{"side": 140, "slip": 0.01, "seed": 10}, {"side": 145, "slip": 0.0313, "seed": 22}} {
		m := must(models.Build(t.Context(), "maze", size))(t)
		if result := certified(t, m, solve.Options{Discount: 0.9999}); result.Rounds > 100 {
			t.Errorf("%v took %d rounds", size, result.Rounds)
		}
	}
}
