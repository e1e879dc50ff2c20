package solve_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

func mixingOf(t *testing.T, m *mdp.Model, opt solve.MixingOptions) *solve.MixingReport {
	t.Helper()
	return must(solve.MeasureMixing(t.Context(), m, opt))(t)
}

func assertExtent(t *testing.T, what string, got solve.Extent, want float64) {
	t.Helper()
	if !got.Exact() || got.Lower != want && !(math.Abs(got.Lower/want-1) < 1e-9) {
		t.Errorf("%s is %+v, want exactly %v", what, got, want)
	}
}

func TestMixingOfTwoStates(t *testing.T) {
	for _, c := range [][2]float64{{0.1, 0.3}, {0.5, 0.5}, {0.9, 0.95}, {1e-4, 1e-4}, {1e-13, 3e-13}} {
		up, down := c[0], c[1]
		r := mixingOf(t, build(t, []action{either(0, 1, up, 0)}, []action{either(1, 0, down, 1)}), solve.MixingOptions{})
		// The distance from the rarer state is 2·max(up, down)/(up+down)·|1−up−down|ᵗ.
		decay := math.Log1p(-min(up+down, 2-up-down))
		assertExtent(t, "the time", r.Policy.Time, max(1, math.Ceil(math.Log((up+down)/(4*max(up, down)))/decay)))
		assertExtent(t, "the ratio", r.Policy.Ratio, max(up/down, down/up))
		if r.Worst != r.Policy || math.Abs(r.BiasSpan*(up+down)-1) > 1e-9 {
			t.Errorf("%v: %+v, want a span of %v", c, r, 1/(up+down))
		}
	}
}

// A register that shifts in random bits is uniform on 2ᵗ states after t steps, so it
// mixes when all its bits are new. The larger one is too large for a full matrix.
func TestMixingOfAShiftRegister(t *testing.T) {
	for _, bits := range []int{5, 11} {
		n := 1 << bits
		m := generate(t, n, func(s int) []action { return []action{either(2*s%n, (2*s+1)%n, 0.5, float64(s%2))} })
		r := mixingOf(t, m, solve.MixingOptions{})
		assertExtent(t, "the time", r.Policy.Time, float64(bits))
		assertExtent(t, "the worst time", r.Worst.Time, float64(bits))
		assertExtent(t, "the ratio", r.Worst.Ratio, 1)
	}
}

// From the top of a ladder, the distance is twice the chance of not having fallen.
func TestMixingOfALongLadder(t *testing.T) {
	const n, fall = 1200, 0.05
	m := generate(t, n, func(s int) []action { return []action{either(min(s+1, n-1), 0, fall, float64(s%3))} })
	want := math.Ceil(math.Log(0.25) / math.Log(1-fall))
	assertExtent(t, "the time", mixingOf(t, m, solve.MixingOptions{}).Policy.Time, want)
	if r := mixingOf(t, m, solve.MixingOptions{Work: 100_000}); r.Policy.Time.Exact() || r.Policy.Time.Upper != want || r.Policy.Time.Lower < 2 {
		t.Errorf("with little work the time is %+v, want bounds up to %v", r.Policy.Time, want)
	}
}

func TestMixingSaysWhyItIsInfinite(t *testing.T) {
	cycle := mixingOf(t, build(t, []action{to(1, 1)}, []action{to(2, 0)}, []action{to(0, 0)}), solve.MixingOptions{})
	assertExtent(t, "a cycle's ratio", cycle.Worst.Ratio, 1)
	mayStay := mixingOf(t, build(t, []action{either(0, 1, 0.5, 1), to(0, 0)}, []action{either(0, 1, 0.5, 1), to(1, 0)}), solve.MixingOptions{})
	assertExtent(t, "the best policy's time", mayStay.Policy.Time, 1)
	for want, got := range map[string]solve.Extent{"period 3": cycle.Policy.Time, "multichain": mayStay.Worst.Time, "transient": mayStay.Worst.Ratio} {
		if !got.Infinite() || !strings.Contains(got.Reason, want) {
			t.Errorf("got %+v, want infinity for the reason %q", got, want)
		}
	}
}

// stepByStep measures a policy from the definitions, with exact frequencies.
func stepByStep(m *mdp.Model, policy mdp.Policy) (time, ratio, span float64) {
	float := func(x *big.Rat) float64 { f, _ := x.Float64(); return f }
	n, chain := m.States(), exact.Follow(m, policy)
	stationary, bias := make([]float64, n), chain.Bias()
	for s := range n {
		stationary[s] = float(chain.Frequency(s)[0])
	}
	for s := range n {
		for other := range n {
			ratio, span = max(ratio, stationary[s]/max(stationary[other], 1e-300)), max(span, float(bias[s])-float(bias[other]))
		}
		law := make([]float64, n)
		law[s] = 1
		for steps := 0.0; ; steps++ {
			away, later := 0.0, make([]float64, n)
			for from, mass := range law {
				away += math.Abs(mass - stationary[from])
				for a := range m.Actions(from) {
					next, weight := m.Row(m.Choice(from, a))
					for k, to := range next {
						later[to] += mass * policy.Chance(m, from, a) * weight[k]
					}
				}
			}
			if law = later; away <= 0.5 {
				time = max(time, steps)
				break
			}
		}
	}
	return time, ratio, span
}

func TestMixingAgreesWithEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 20 {
		n := 2 + rng.IntN(3)
		m := generate(t, n, func(s int) (actions []action) {
			for range 1 + rng.IntN(3) {
				on, away := 0.02+0.5*rng.Float64(), 0.4*rng.Float64()
				actions = append(actions, action{rng.Float64(), []outcome{{(s + 1) % n, on}, {rng.IntN(n), away}, {s, 1 - on - away}}})
			}
			return actions
		})
		var worstTime, worstRatio float64
		for policy := range exact.Policies(m) {
			time, ratio, _ := stepByStep(m, policy)
			worstTime, worstRatio = max(worstTime, time), max(worstRatio, ratio)
		}
		policy := exact.RandomPolicy(rng, m)
		r := mixingOf(t, m, solve.MixingOptions{Policy: &policy})
		time, ratio, span := stepByStep(m, policy)
		assertExtent(t, "the time", r.Policy.Time, time)
		assertExtent(t, "the ratio", r.Policy.Ratio, ratio)
		assertExtent(t, "the worst time", r.Worst.Time, worstTime)
		assertExtent(t, "the worst ratio", r.Worst.Ratio, worstRatio)
		if math.Abs(r.BiasSpan-span) > 1e-9 {
			t.Errorf("the span is %v, want %v", r.BiasSpan, span)
		}
		for work := int64(1); work < 1e6; work *= 3 {
			r := mixingOf(t, m, solve.MixingOptions{Policy: &policy, Work: work})
			assertHolds(t, r.Policy.Time.Interval, time)
			assertHolds(t, r.Worst.Time.Interval, worstTime)
			if r.Worst.Ratio.Lower > worstRatio*(1+1e-9) || r.Worst.Ratio.Upper < worstRatio*(1-1e-9) {
				t.Errorf("work %d: %v misses %v", work, r.Worst.Ratio, worstRatio)
			}
		}
	}
}

func TestMixingOfFamilies(t *testing.T) {
	// From an independent implementation of the same definitions.
	for name, want := range map[string]struct{ optimal, worst, span float64 }{"riverswim": {13, 22624, 6.31}, "hard": {14, 14, 5.52}} {
		r := mixingOf(t, must(models.Build(t.Context(), name, nil))(t), solve.MixingOptions{})
		assertExtent(t, name, r.Policy.Time, want.optimal)
		assertExtent(t, name+" at worst", r.Worst.Time, want.worst)
		if math.Abs(r.OptimalBiasSpan-want.span) > 0.005 {
			t.Errorf("%s: the span is %v, want %v", name, r.OptimalBiasSpan, want.span)
		}
	}
	r := mixingOf(t, must(models.Build(t.Context(), "access", nil))(t), solve.MixingOptions{Work: 1e9})
	if assertExtent(t, "access", r.Policy.Time, 17); r.Worst.Time.Exact() || r.Worst.Time.Lower <= 17 {
		t.Errorf("2^40 policies have the worst time %+v, want a lower bound above 17", r.Worst.Time)
	}
}

func TestMixingRefuses(t *testing.T) {
	timed := exact.RandomModel(rand.New(rand.NewPCG(1, 1)), mdp.Continuous)
	if _, err := solve.MeasureMixing(t.Context(), timed, solve.MixingOptions{}); err == nil || !strings.Contains(err.Error(), "no meaning") {
		t.Errorf("a timed model gave %v", err)
	}
	m := must(models.Build(t.Context(), "hard", nil))(t)
	for questions := int64(0); questions < 5000; questions = 2*questions + 1 {
		if _, err := solve.MeasureMixing(stopAfter(t.Context(), questions), m, solve.MixingOptions{}); !errors.Is(err, context.Canceled) {
			t.Errorf("stopping after %d questions gave %v", questions, err)
		}
	}
}

func ExampleMeasureMixing() {
	ctx := context.Background()
	m, _ := models.Build(ctx, "riverswim", nil)
	r, _ := solve.MeasureMixing(ctx, m, solve.MixingOptions{})
	fmt.Printf("the best policy mixes in %v steps, with a bias span of %.2f\n", r.Policy.Time.Lower, r.BiasSpan)
	fmt.Println("the slowest in", r.Worst.Time.Lower, "exactly:", r.Worst.Time.Exact())
	// Output:
	// the best policy mixes in 13 steps, with a bias span of 6.31
	// the slowest in 22624 exactly: true
}
