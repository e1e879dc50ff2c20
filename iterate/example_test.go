package iterate_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

// An evaluation of your own, here one that rounds to whole numbers, gets the
// bounds for the errors that it makes. Improve can be replaced in the same way.
func ExampleStudy_Run() {
	ctx := context.Background()
	m, err := models.Build(ctx, "access", nil)
	if err != nil {
		log.Fatal(err)
	}
	study, err := iterate.NewStudy(ctx, m, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	steps, err := study.Noisy(ctx, nil, nil, false, 1)
	if err != nil {
		log.Fatal(err)
	}
	steps.Evaluate = func(ctx context.Context, _ int, policy, _ []float64) ([]float64, error) {
		h, err := study.Exact(ctx, policy)
		for s := range h {
			h[s] = math.Round(h[s])
		}
		return h, err
	}
	rows, err := study.Run(ctx, steps, 5, math.NaN())
	if err != nil {
		log.Fatal(err)
	}
	last := rows[len(rows)-1]
	fmt.Printf("optimum %.4f, δ ≤ 1/2: %v, bounded: %v\n", study.Optimum, last.Delta <= 0.5, last.Gap <= last.Sharper.Value)
	// Output: optimum 2.7476, δ ≤ 1/2: true, bounded: true
}
