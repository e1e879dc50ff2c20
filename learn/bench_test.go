package learn_test

import (
	"fmt"
	"testing"

	"github.com/longrun-mdp/longrun/learn"
)

// BenchmarkTDStep is what bench/td_loop.py compares with: one operation is one
// step of access control, with the simulator and the policy updates.
func BenchmarkTDStep(b *testing.B) {
	env := envOf(builtin(b, "access", nil))
	b.ReportAllocs()
	b.ResetTimer()
	r := must(learn.Run(b.Context(), env, learn.Options{Steps: int64(b.N), Critic: learn.TD}))
	b.ReportMetric(r.Reward/float64(r.Steps), "reward")
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
}

// BenchmarkCounts runs the default learner for 50 steps a state.
func BenchmarkCounts(b *testing.B) {
	for _, family := range []string{"garnet", "maze"} {
		for _, side := range []float64{32, 100, 317} {
			p := parameters{"side": side}
			if family == "garnet" {
				p = parameters{"n": side * side, "actions": 4, "branching": 5}
			}
			b.Run(fmt.Sprint(family, "-", side*side), func(b *testing.B) {
				m := builtin(b, family, p)
				env := envOf(m)
				var r *learn.Result
				for b.Loop() {
					r = must(learn.Run(b.Context(), env, learn.Options{Steps: 50 * int64(m.States())}))
				}
				b.ReportMetric(float64(r.Policy.States()), "states-met")
				b.ReportMetric(float64(r.Rounds), "rounds")
			})
		}
	}
}
