package iterate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func TestNoBoundIsViolated(t *testing.T) {
	count, ctx := 200, t.Context()
	if os.Getenv("LONGRUN_FULL") == "1" {
		count = 10000
	}
	for seed := range uint64(count) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var b mdp.Builder
		n := 2 + rng.IntN(3)
		for c := range 2 * n {
			p := math.Ldexp(1, -1-rng.IntN(6))
			b.Action(fmt.Sprint(c/2), fmt.Sprint(c%2), float64(rng.IntN(17))/16).To(fmt.Sprint((c/2+1)%n), p).To(fmt.Sprint(rng.IntN(n)), 1-p)
		}
		m, eps, delta := must(b.Build()), rng.Float64()/4, rng.Float64()/4
		holds := func(gap float64, bounds ...Bound) {
			for i, bound := range bounds {
				if !(gap <= bound.Value+1e-8) {
					t.Fatalf("seed %d: %v exceeds bound %d of %v", seed, gap, i, bounds)
				}
			}
		}
		for _, discount := range []float64{0, 0.875} {
			s := must(NewStudy(ctx, m, solve.Options{Discount: discount}))
			steps := must(s.Noisy(ctx, Errors{eps}, Errors{delta}, true, seed))
			var last []float64
			steps.Done = func(_ int, policy, _ []float64) (bool, error) { last = policy; return false, nil }
			rows := must(s.Run(ctx, steps, 8, must(Gamma(ctx, m))))
			for _, r := range rows {
				if holds(r.Gap, r.Theorem, r.Certificate); discount == 0 {
					holds(r.Gap, r.Sharper)
				}
			}
			if seed%10 == 0 {
				gap, own := 0.0, exact.Follow(m, mdp.Policy{Probability: last}).Value(discount)
				for state, best := range exact.Optimum(m, discount, 1) {
					loss, _ := best.Sub(best, own[state]).Float64()
					gap = max(gap, loss)
				}
				near(t, "gap", rows[7].Gap, gap, 1e-8)
			}
		}
		for _, update := range []Update{Greedy, Softmax, Mirror} {
			a := must(NewAudit(ctx, m, AuditOptions{Update: update, Beta: 1 + 20*rng.Float64()}))
			policy, logs, q := make([]float64, 2*n), make([]float64, 2*n), make([]float64, 2*n)
			for range 8 {
				for c := 0; c < 2*n; c += 2 {
					update.Apply(policy[c:c+2], logs[c:c+2], q[c:c+2], a.options.Beta)
				}
				must(a.evaluate(ctx, Observation{Policy: policy, Q: q}))
				for c := range q {
					q[c] = a.exact[c] + delta*(1-2*a.known.best[c])
				}
				must(a.Observe(ctx, Observation{Policy: policy, Q: q, Steps: 1}))
			}
			for _, r := range a.Report().Rounds {
				holds(r.Gap, r.Proposition, r.Corollary, r.Recursion, r.Certificate)
				holds(r.X, r.Lemma)
			}
		}
	}
}

func TestTransformsMapBack(t *testing.T) {
	m, p := twoStates(), mdp.Policy{Action: []int32{1, 0}}
	for _, tr := range []*mdp.Transform{must(mdp.Mix(m, 0.25)), must(mdp.Schweitzer(m, 0.25))} {
		got, want := must(solve.Evaluate(t.Context(), tr.Model, p, solve.Options{})), must(solve.Evaluate(t.Context(), m, tr.Policy(p), solve.Options{}))
		near(t, "gain", got.Gain, want.Gain, 1e-5)
		near(t, "bias", tr.Bias(got.Bias)[0], want.Bias[0], 1e-9)
	}
	near(t, "γ", must(Gamma(t.Context(), m)), 0.1, 1e-14)
}
