package boxsimplex_test

import (
	"context"
	"fmt"
	"log"

	"github.com/longrun-mdp/longrun/boxsimplex"
)

// The least of max(2x, 1−x) over [−1, 1] is 2/3, at x = 1/3.
func ExampleGame_Solve() {
	game := boxsimplex.Game{M: boxsimplex.Dense([][]float64{{2}, {-1}}), C: []float64{0, 1}, Columns: 1, Radius: 1}
	solution, err := game.Solve(context.Background(), boxsimplex.Options{Tolerance: 0.001})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("x = %.2f, value %.2f, converged: %v\n", solution.X[0], solution.Upper, solution.Converged)
	// Output: x = 0.33, value 0.67, converged: true
}

// The line nearest to t² at t = 0, 1, 2, by the largest error, is 2t − 1/2.
func ExampleRegression() {
	points := boxsimplex.Dense([][]float64{{0, 1}, {1, 1}, {2, 1}})
	game, err := boxsimplex.Regression(points, []float64{0, 1, 4}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := game.Solve(context.Background(), boxsimplex.Options{Tolerance: 0.02})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("slope %.1f, intercept %.1f, largest error %.1f\n", fit.X[0], fit.X[1], fit.Upper)
	// Output: slope 2.0, intercept -0.5, largest error 0.5
}
