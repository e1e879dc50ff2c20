package mdp_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/mdp"
)

func nearestFloats(x []*big.Rat) []float64 {
	out := make([]float64, len(x))
	for i := range x {
		out[i], _ = x[i].Float64()
	}
	return out
}

func largestSize(x []float64) float64 { return max(slices.Max(x), -slices.Min(x)) }

func TestTransformsMapBack(t *testing.T) {
	for name, transform := range map[string]func(*mdp.Model, float64) (*mdp.Transform, error){"Mix": mdp.Mix, "Schweitzer": mdp.Schweitzer} {
		for seed := range uint64(50) {
			rng := rand.New(rand.NewPCG(seed, 0))
			m := exact.RandomModel(rng, mdp.Discrete)
			tr, err := transform(m, float64(1+rng.IntN(15))/16)
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range []mdp.Policy{exact.RandomPolicy(rng, m), {Action: make([]int32, m.States())}} {
				there, back := exact.Follow(tr.Model, p), exact.Follow(m, tr.Policy(p))
				compare := func(what string, got, want []float64) {
					for s := range want {
						if !(math.Abs(got[s]-want[s]) <= 1e-6*largestSize(want)+1e-12*largestSize(m.Expected(0))) {
							t.Fatalf("%s, seed %d: the %s is %v, want %v", name, seed, what, got, want)
						}
					}
				}
				compare("gain", nearestFloats(there.Gain()), nearestFloats(back.Gain()))
				compare("bias", tr.Bias(nearestFloats(there.Bias())), nearestFloats(back.Bias()))
			}
		}
	}
}

// With restarts at rate ξ, a policy earns ξ times its mean value at the discount 1 − ξ.
func TestRestartIsDiscounting(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m, rate := exact.RandomModel(rng, mdp.Discrete), float64(1+rng.IntN(15))/16
		restarted, err := mdp.Restart(m, rate)
		if err != nil {
			t.Fatal(err)
		}
		p, n := exact.RandomPolicy(rng, m), float64(m.States())
		chain, value, want := exact.Follow(restarted, p), nearestFloats(exact.Follow(m, p).Value(1-rate)), 0.0
		for _, v := range value {
			want += rate * v / n
		}
		tolerance, bias := 1e-12*largestSize(m.Expected(0)), nearestFloats(chain.Bias())
		for s, gain := range nearestFloats(chain.Gain()) {
			if math.Abs(gain-want) > tolerance || math.Abs(bias[s]-bias[0]-(value[s]-value[0])) > tolerance {
				t.Fatalf("seed %d: gain %v and bias %v, want %v and %v plus a constant", seed, gain, bias, want, value)
			}
			if share := nearestFloats(chain.Frequency(s))[0]; share < rate/n-1e-15 {
				t.Fatalf("seed %d: state %d has the share %v, below %v", seed, s, share, rate/n)
			}
		}
	}
}

func TestTransformsRefuseBadRatesAndTimedModels(t *testing.T) {
	refused := func(time mdp.Time, rate float64) {
		m := exact.RandomModel(rand.New(rand.NewPCG(1, 2)), time)
		_, mix := mdp.Mix(m, rate)
		_, lazy := mdp.Schweitzer(m, rate)
		_, restart := mdp.Restart(m, rate)
		if mix == nil || lazy == nil || restart == nil {
			t.Errorf("rate %v in %v time: %v, %v, %v", rate, time, mix, lazy, restart)
		}
	}
	for _, rate := range []float64{0, 1, -0.5, math.NaN()} {
		refused(mdp.Discrete, rate)
	}
	refused(mdp.Continuous, 0.5)
	refused(mdp.SemiMarkov, 0.5)
}
