package solve_test

import (
	"fmt"
	"testing"

	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

// BenchmarkOptimize is for profiling; bench/compare.py measures against the baseline.
func BenchmarkOptimize(b *testing.B) {
	run := func(label, family string, size map[string]float64) {
		b.Run(label, func(b *testing.B) {
			m, err := models.Build(b.Context(), family, size)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if result, err := solve.Optimize(b.Context(), m, solve.Options{}); err != nil || result.Status != solve.Optimal {
					b.Fatal(result, err)
				}
			}
		})
	}
	for _, n := range []float64{10, 100} {
		run(fmt.Sprint("small/", n), "garnet", map[string]float64{"n": n, "actions": 3, "branching": 3})
	}
	for _, family := range models.All() {
		run(family.Name, family.Name, nil)
	}
}
