package solve_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

var tinyModels = flag.Int("models", 400, "how many random tiny models each exactness test draws")

// eachTinyModel runs a check on seeded random models, with every criterion.
func eachTinyModel(t *testing.T, check func(rng *rand.Rand, m *mdp.Model, opt solve.Options) error) {
	t.Parallel()
	failures := 0
	for seed := range uint64(*tinyModels) {
		rng := rand.New(rand.NewPCG(seed, 1))
		opt := solve.Options{Direction: solve.Maximize + solve.Direction(rng.IntN(2))}
		time := mdp.Discrete
		switch seed % 8 {
		case 0:
			time = mdp.SemiMarkov
		case 1:
			time = mdp.Continuous
		case 2, 3:
			opt.Discount = []float64{0.1, 0.9, 0.999, 1 - 1e-6, 1 - 1e-9, 1 - 1e-9}[rng.IntN(6)]
		}
		m := exact.RandomModel(rng, time)
		if err := check(rng, m, opt); err != nil {
			t.Errorf("seed %d, discount %v: %v", seed, opt.Discount, err)
			if failures++; failures > 10 {
				t.FailNow()
			}
		}
	}
}

func optimum(m *mdp.Model, opt solve.Options) []*big.Rat {
	if opt.Direction == solve.Minimize {
		return exact.Optimum(m, opt.Discount, -1)
	}
	return exact.Optimum(m, opt.Discount, +1)
}

// checkTrue compares every state's interval with the optimum and the policy's own gain.
func checkTrue(m *mdp.Model, opt solve.Options, result *solve.Result) error {
	own := exact.Follow(m, result.Policy).Value(opt.Discount)
	for s, best := range optimum(m, opt) {
		if i := result.From(s); !exact.Encloses(i, best) || !exact.Encloses(i, own[s]) {
			return fmt.Errorf("state %d: %v misses the optimum %s or the policy's %s", s, i, best.FloatString(20), own[s].FloatString(20))
		}
	}
	return nil
}

// checkNarrow restates the default tolerance.
func checkNarrow(m *mdp.Model, result *solve.Result) error {
	size := func(c int) float64 {
		if m.Duration != nil {
			return math.Abs(m.Expected(0)[c] / m.Duration[c])
		}
		return math.Abs(m.Expected(0)[c])
	}
	used, smallest := 0.0, math.Inf(1)
	for s, a := range result.Policy.Action {
		used = max(used, size(m.Choice(s, int(a))))
	}
	for c := range m.Choices() {
		if size(c) > 0 {
			smallest = min(smallest, size(c))
		}
	}
	if used == 0 {
		used = smallest
	}
	for s := range m.States() {
		i := result.From(s)
		allowed := 1e-6 * math.Abs(i.Mid())
		if i.Contains(0) {
			allowed = 1e-12 * used
		}
		if result.Status != solve.Optimal || i.Width() > allowed {
			return fmt.Errorf("state %d: %v by %s with %v, where a width of %g is allowed", s, result.Status, result.Method, i, allowed)
		}
	}
	return nil
}

func TestOptimumIsCertifiedOnTinyModels(t *testing.T) {
	for _, method := range []solve.Method{solve.Auto, solve.Krylov} {
		t.Run(method.String(), func(t *testing.T) {
			eachTinyModel(t, func(_ *rand.Rand, m *mdp.Model, opt solve.Options) error {
				opt.Method = method
				result, err := solve.Optimize(t.Context(), m, opt)
				if err != nil {
					return err
				}
				if err := checkTrue(m, opt, result); err != nil {
					return err
				}
				return checkNarrow(m, result)
			})
		})
	}
}

// Value iteration would need 2^30 sweeps and more on many of these, so this is
// also the test of stopping at an arbitrary moment.
func TestStoppedRunsStayTrue(t *testing.T) {
	eachTinyModel(t, func(rng *rand.Rand, m *mdp.Model, opt solve.Options) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		rounds := 1 << rng.IntN(11)
		opt.Method = solve.Method(rng.IntN(4))
		opt.Progress = func(solve.Progress) {
			if rounds--; rounds == 0 {
				cancel()
			}
		}
		result, err := solve.Optimize(stopAfter(ctx, 1<<rng.IntN(14)), m, opt)
		if err != nil {
			return err
		}
		if result.Status == solve.Optimal {
			err = checkNarrow(m, result)
		}
		if err != nil {
			return err
		}
		return checkTrue(m, opt, result)
	})
}

func TestEvaluationIsCertifiedOnTinyModels(t *testing.T) {
	eachTinyModel(t, func(rng *rand.Rand, m *mdp.Model, opt solve.Options) error {
		policy, start := exact.RandomPolicy(rng, m), rng.IntN(m.States())
		opt.Start = []mdp.Start{{State: start, Probability: 1}}
		e, err := solve.Evaluate(t.Context(), m, policy, opt)
		if err != nil {
			return err
		}
		chain := exact.Follow(m, policy)
		own := chain.Value(opt.Discount)
		for s, value := range own {
			if !exact.Encloses(e.From(s), value) {
				return fmt.Errorf("state %d: %v misses %s", s, e.From(s), value.FloatString(20))
			}
		}
		gap := new(big.Rat).Sub(optimum(m, opt)[start], own[start])
		if !exact.Encloses(e.Gap, gap.Abs(gap)) {
			return fmt.Errorf("gap %v misses %s", e.Gap, gap.FloatString(20))
		}
		if e.Status != solve.Optimal {
			return fmt.Errorf("status %v with %v", e.Status, e.Interval)
		}
		if opt.Discount != 0 {
			return nil
		}
		return checkProfile(chain, start, e)
	})
}

func checkProfile(chain exact.Chain, start int, e *solve.Evaluation) error {
	if e.Frequency == nil {
		return fmt.Errorf("no frequencies")
	}
	for s, got := range e.Frequency {
		if want, _ := chain.Frequency(s)[start].Float64(); math.Abs(got-want) > 1e-9*want+1e-100 {
			return fmt.Errorf("state %d has frequency %g, want %g", s, got, want)
		}
	}
	return nil
}
