package check

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/mdp"
)

func problemOf(m *mdp.Model, discount float64) *Problem {
	return &Problem{Rows: m.Rows, Reward: m.Expected(0), Sign: 1, Duration: m.Duration, Rates: m.Time == mdp.Continuous, Discount: discount}
}

// wildVector has entries of any size, often nearly equal, and at times not finite.
func wildVector(rng *rand.Rand, n int) *Vector {
	draw := func() []float64 {
		values := make([]float64, n)
		scale, offset := rng.IntN(2100)-1075, rng.NormFloat64()*float64(rng.IntN(2))*0x1p40
		if rng.IntN(4) > 0 {
			scale = rng.IntN(120) - 80
		}
		for i := range values {
			values[i] = math.Ldexp(offset+rng.NormFloat64()*float64(rng.IntN(3)), scale)
			if rng.IntN(100) == 0 {
				values[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[rng.IntN(3)]
			}
		}
		return values
	}
	v := &Vector{High: draw()}
	if rng.IntN(2) == 0 {
		v.Low = draw()
	}
	return v
}

func TestResidualEnclosesItsExactValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 3000 {
		m := exact.RandomModel(rng, mdp.Time(trial%3))
		p, h := problemOf(m, 1), wildVector(rng, m.States())
		if trial%6 == 0 {
			p.Discount = rng.Float64()
		}
		for s := range m.States() {
			c := m.Choice(s, 0)
			got, want := p.Residual(s, c, h), p.exactResidual(s, c, h, true)
			if want == nil && got != everything || want != nil && !exact.Encloses(got, want) {
				t.Fatalf("trial %d: %v misses %v", trial, got, want)
			}
		}
	}
}

func TestResidualsPassedOverLieWithinTheBounds(t *testing.T) {
	rng, passed := rand.New(rand.NewPCG(3, 3)), 0
	for trial := range 3000 {
		m := exact.RandomModel(rng, mdp.Discrete)
		p, h := problemOf(m, 1-float64(trial%2)*rng.Float64()), &Vector{High: wildVector(rng, m.States()).High}
		for s := range m.States() {
			c := m.Choice(s, 0)
			want := p.exactResidual(s, c, h, true)
			if want == nil {
				continue
			}
			// Each end falls on either side of the residual, by any share of it.
			near, _ := want.Float64()
			room := func() float64 { return math.Ldexp(math.Abs(near)*(rng.Float64()-0.2), -rng.IntN(56)) }
			bounds := mdp.Interval{Lower: near - room(), Upper: near + room()}
			if p.surelyWithin(bounds, s, c, h.High, slices.Max(h.High)-slices.Min(h.High)) {
				if passed++; !exact.Encloses(bounds, want) {
					t.Fatalf("trial %d: %v misses %v", trial, bounds, want)
				}
			}
		}
	}
	if passed < 1000 {
		t.Errorf("only %d residuals were passed over", passed)
	}
}

func TestBoundsHoldForAnyVectorsAndPolicy(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 300 {
		m := exact.RandomModel(rng, mdp.Time(trial%3))
		n, p := m.States(), problemOf(m, 1)
		policy := make([]int32, n)
		for s := range policy {
			policy[s] = int32(rng.IntN(m.Actions(s)))
		}
		assertTrue := func(what string, discount float64, bounds []mdp.Interval) {
			own := exact.Follow(m, mdp.Policy{Action: policy}).Value(discount)
			for s, best := range exact.Optimum(m, discount, +1) {
				if !exact.Encloses(bounds[s], best) || !exact.Encloses(bounds[s], own[s]) {
					t.Fatalf("trial %d, %s, state %d: %v misses %v or %v", trial, what, s, bounds[s], own[s], best)
				}
			}
		}
		assertTrue("gain", 0, slices.Repeat([]mdp.Interval{p.Gain(t.Context(), wildVector(rng, n), policy, 1)}, n))
		// Rounded true gains are the vectors most likely to slip through.
		ends, _ := graph.FindEndComponents(t.Context(), &m.Rows)
		near := nearly(rng, exact.Optimum(m, 0, +1))
		gains, _ := p.Gains(t.Context(), ends, &Vector{High: make([]float64, n)}, near, near, policy, 0)
		assertTrue("gains", 0, gains)
		if m.Time == mdp.Discrete {
			p.Discount = 0.9
			assertTrue("values", 0.9, p.Values(t.Context(), wildVector(rng, n), nearly(rng, exact.Optimum(m, 0.9, +1)), policy, 1))
		}
	}
}

func nearly(rng *rand.Rand, values []*big.Rat) *Vector {
	v := &Vector{}
	for _, x := range values {
		nearest, _ := x.Float64()
		v.High = append(v.High, nearest*(1+0x1p-52*float64(rng.IntN(3)-1)))
	}
	return v
}

func TestCorruptionWidensTheInterval(t *testing.T) {
	// State 0 may stay for 1 or go round by state 1 for 0 and 4: gain 2, bias (0, 2).
	p := &Problem{
		StateStart: []int64{0, 2, 3}, RowStart: []int64{0, 1, 2, 3}, Next: []int32{0, 1, 0}, Weight: []float64{1, 1, 1},
		Reward: []float64{1, 0, 4}, Sign: 1, Discount: 1,
	}
	for name, test := range map[string]struct {
		bias   float64
		action int32
		width  float64
	}{"intact": {2, 1, 0}, "bias": {2.001, 1, 0.002}, "policy": {2, 0, 1}} {
		got := p.Gain(t.Context(), &Vector{High: []float64{0, test.bias}}, []int32{test.action, 0}, 1)
		if !got.Contains(2) || math.Abs(got.Width()-test.width) > 1e-12 {
			t.Errorf("%s: %v, want a width of %v around 2", name, got, test.width)
		}
	}
}

func TestAverageEnclosesTheMixture(t *testing.T) {
	start := []mdp.Start{{State: 0, Probability: 0.1}, {State: 1, Probability: 0.9}}
	got := Average(start, func(s int) mdp.Interval { return point([]float64{9, -1}[s]) })
	a, b := new(big.Rat).SetFloat64(0.1), new(big.Rat).SetFloat64(0.9)
	want := new(big.Rat).Mul(a, big.NewRat(9, 1))
	want.Sub(want, b).Quo(want, a.Add(a, b))
	if !exact.Encloses(got, want) || got.Width() > 1e-30 {
		t.Errorf("%v misses %v, or is wide", got, want)
	}
}
