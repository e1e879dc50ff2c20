package linear

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
)

// pairChain is a policy's chain on state-action pairs, for dense reference sums.
type pairChain struct {
	p           [][]float64
	law, excess []float64 // excess is r − gain
}

func inner(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func newPairChain(m *mdp.Model, policy []float64) pairChain {
	n := m.Choices()
	c := pairChain{p: make([][]float64, n), law: make([]float64, n), excess: slices.Clone(m.Expected(0))}
	for i := range n {
		c.p[i] = make([]float64, n)
		next, weight := m.Row(i)
		for k, s := range next {
			for j, end := m.ChoicesOf(int(s)); j < end; j++ {
				c.p[i][j] += weight[k] * policy[j]
			}
		}
	}
	c.law[0] = 1
	for range 2000 {
		law := make([]float64, n)
		for i, row := range c.p {
			for j, p := range row {
				law[j] += c.law[i] * p
			}
		}
		c.law = law
	}
	gain := inner(c.law, c.excess)
	for i := range c.excess {
		c.excess[i] -= gain
	}
	return c
}

// fixedPoint iterates θ += a·ΦᵀD·Σ (λP)^k (r − gain + PΦθ − Φθ), and returns Φθ.
func (c pairChain) fixedPoint(phi [][]float64, lambda float64) []float64 {
	theta, q := make([]float64, len(phi[0])), make([]float64, len(phi))
	for range 3000 {
		sum := make([]float64, len(q))
		for range 60 {
			before := slices.Clone(sum)
			for i, row := range c.p {
				sum[i] = c.excess[i] + inner(row, q) - q[i] + lambda*inner(row, before)
			}
		}
		for i, row := range phi {
			for j, x := range row {
				theta[j] += 0.3 * x * c.law[i] * sum[i]
			}
		}
		for i, row := range phi {
			q[i] = inner(row, theta)
		}
	}
	return q
}

func halfSpan(a, b []float64) float64 {
	difference := make([]float64, len(a))
	for i := range a {
		difference[i] = a[i] - b[i]
	}
	return (slices.Max(difference) - slices.Min(difference)) / 2
}

// secondRound returns the policy and the values of a run's second round, whose
// policy is not uniform.
func secondRound(m *mdp.Model, opt Options) (policy, q []float64) {
	opt.Update, opt.Beta, opt.StepSize, opt.RoundSteps = iterate.Mirror, 0.3, 0.05, opt.Steps/2
	opt.Round = func(r Round) (err error) {
		policy, q, err = r.Tabulate(context.Background(), m)
		return err
	}
	must(Learn(context.Background(), envOf(m), opt))
	return policy, q
}

// samplingError is what a few hundred thousand steps leave.
var samplingError = [...]float64{LSTD: 0.05, TD: 0.1}

func ofAction(x float64, kind int) float64 { return float64(kind) * (1 + x/4) }

// fewFeatures cannot fit the values of walk.
var fewFeatures = OwnFeatures(Own{
	StateCount: 2, State: func(x []float64, out *Vector) { out.Add(0, 1); out.Add(1, x[0]/2-1) },
	ActionCount: 1, Action: func(x []float64, kind int, out *Vector) { out.Add(0, ofAction(x[0], kind)) },
})

// centredFeatures returns fewFeatures by choice, as a critic sees them, without the constant.
func centredFeatures(m *mdp.Model, policy []float64) (phi [][]float64) {
	for s := range m.States() {
		x, mean := float64(s), 0.0
		for a := range m.Actions(s) {
			mean += policy[m.Choice(s, a)] * ofAction(x, a)
		}
		for a := range m.Actions(s) {
			phi = append(phi, []float64{x/2 - 1, ofAction(x, a) - mean})
		}
	}
	return phi
}

func TestCriticsReachTheProjectedFixedPoint(t *testing.T) {
	m := walk("reward", 1, 0)
	for _, critic := range []Critic{LSTD, TD} {
		for lambda, other := range map[float64]float64{0: 0.7, 0.7: 0} {
			policy, q := secondRound(m, Options{Features: fewFeatures, Critic: critic, Lambda: &lambda, Steps: 600_000, Seed: 1})
			chain, phi := newPairChain(m, policy), centredFeatures(m, policy)
			own, wrong := halfSpan(q, chain.fixedPoint(phi, lambda)), halfSpan(q, chain.fixedPoint(phi, other))
			if !(own < samplingError[critic] && wrong > 0.25) {
				t.Errorf("%v(%v) is %v from its fixed point, and %v from that of λ = %v", critic, lambda, own, wrong, other)
			}
		}
	}
}

func TestAuditFindsTheCriticsFixedPoint(t *testing.T) {
	m, policy := walk("reward", 1, 0), []float64{0.25, 0.75, 0.5, 0.5, 0.875, 0.125, 0.375, 0.625, 1}
	audit := func(opt Options, q []float64) *iterate.Report {
		a := must(iterate.NewAudit(t.Context(), m, iterate.AuditOptions{Features: must(opt.AuditFeatures(t.Context(), envOf(m).Info(), m))}))
		must(a.Observe(t.Context(), iterate.Observation{Policy: policy, Q: q, Steps: 1}))
		return a.Report()
	}
	for critic, lambda := range map[Critic]float64{LSTD: lstdLambda, TD: tdLambda} {
		// With the fixed point as the estimate, all the error is δ_0.
		q := newPairChain(m, policy).fixedPoint(centredFeatures(m, policy), lambda)
		if r := audit(Options{Features: fewFeatures, Critic: critic}, q); !(r.CEstimate < 1e-6 && r.Delta0 > 0.1 && math.Abs(r.Delta0-r.Delta) < 1e-6) {
			t.Errorf("%v: C is %v, δ_0 is %v and δ is %v", critic, r.CEstimate, r.Delta0, r.Delta)
		}
		if r := audit(Options{Features: must(ParseFeatures("levels:5+tiles:2x9")), Critic: critic}, q); !(r.Delta0 < 1e-9) {
			t.Errorf("%v: δ_0 is %v with features that can fit any values", critic, r.Delta0)
		}
	}
}

func TestFullFeaturesGiveTheTrueValues(t *testing.T) {
	m := walk("reward", 1, 0)
	for _, critic := range []Critic{LSTD, TD} {
		// Tiles repeat the levels, and add cells that are never met.
		policy, q := secondRound(m, Options{Features: must(ParseFeatures("levels:5+tiles:2x9")), Critic: critic, Steps: 400_000, Seed: 1})
		chain, exact := newPairChain(m, policy), make([]float64, len(q))
		for range 2000 {
			before := slices.Clone(exact)
			for i, row := range chain.p {
				exact[i] = chain.excess[i] + inner(row, before)
			}
		}
		if distance := halfSpan(q, exact); !(distance < 2.5*samplingError[critic]) {
			t.Errorf("%v is %v from the true values", critic, distance)
		}
	}
}

func TestSolveDensePivots(t *testing.T) {
	x := must(solveDense(t.Context(), [][]float64{{0, 2, 1, 7}, {1e-20, 1, 1, 5}, {3, 0, -1, 0}}))
	for i, want := range []float64{1, 2, 3} {
		if math.Abs(x[i]-want) > 1e-12 {
			t.Fatalf("got %v", x)
		}
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	env := envOf(builtin("access", nil))
	for _, critic := range []Critic{LSTD, TD} {
		l := must(newLearner(env, Options{Features: must(ParseFeatures("poly:2*levels:1+tiles:2x3")), Critic: critic, Steps: 1}))
		policy := behaviour{beta: 1, weights: make([]float64, l.features.actionSize)}
		run := func() {
			if err := l.run(context.Background(), policy, 2000, l.critic); err != nil {
				t.Fatal(err)
			}
		}
		if run(); testing.AllocsPerRun(10, run) != 0 {
			t.Errorf("%v allocates", critic)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	env := envOf(builtin("crisscross", map[string]float64{"cap": 20, "arrival": 0.6}))
	for _, critic := range []Critic{LSTD, TD} {
		b.Run(critic.String(), func(b *testing.B) {
			must(Learn(b.Context(), env, Options{Critic: critic, Steps: int64(b.N)}))
		})
	}
}
