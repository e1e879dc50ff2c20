package iterate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/exact"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

// trials returns how many random models a test takes.
func trials(usual, full uint64) uint64 {
	if os.Getenv("LONGRUN_FULL") == "1" {
		return full
	}
	return usual
}

func rounded(x []*big.Rat) []float64 {
	out := make([]float64, len(x))
	for i := range x {
		out[i], _ = x[i].Float64()
	}
	return out
}

// ringModel has 2 to 5 states and 2 or 3 actions. Every action may move on round a
// ring, so every policy is irreducible.
func ringModel(rng *rand.Rand) *mdp.Model {
	var b mdp.Builder
	n, actions := 2+rng.IntN(4), 2+rng.IntN(2)
	for s := range n {
		for a := range actions {
			p, split := math.Ldexp(1, -1-rng.IntN(6)), float64(1+rng.IntN(7))/8
			b.Action(fmt.Sprint(s), fmt.Sprint(a), float64(rng.IntN(65))/64).To(fmt.Sprint((s+1)%n), p).
				To(fmt.Sprint(rng.IntN(n)), (1-p)*split).To(fmt.Sprint(rng.IntN(n)), (1-p)*(1-split))
		}
	}
	return must(b.Build())
}

type rankedPolicy struct {
	action []int32
	loss   float64
}

// An adversary searches all policies and all corners of the cube of errors.
type adversary struct {
	study      *Study
	eps, delta float64
	worstFirst []rankedPolicy
}

func newAdversary(ctx context.Context, s *Study, eps, delta float64) *adversary {
	a := &adversary{study: s, eps: eps, delta: delta}
	for p := range exact.Policies(s.known.model) {
		value := must(s.Exact(ctx, byChoice(s.known.rows, p.Action)))
		loss := s.Optimum - s.known.startGain()
		if s.discount < 1 {
			_, loss = differences(s.optimal, value)
		}
		a.worstFirst = append(a.worstFirst, rankedPolicy{slices.Clone(p.Action), loss})
	}
	slices.SortStableFunc(a.worstFirst, func(p, q rankedPolicy) int { return cmp.Compare(q.loss, p.loss) })
	return a
}

// worstPolicy returns the ε-greedy policy that loses most.
func (a *adversary) worstPolicy(h []float64) rankedPolicy {
	k := a.study.known
	k.residuals(k.pairs, h, a.study.discount)
	k.greatest(k.scratch, k.pairs)
	return a.worstFirst[slices.IndexFunc(a.worstFirst, func(p rankedPolicy) bool {
		for s, action := range p.action {
			if k.pairs[k.rows.Choice(s, int(action))] < k.scratch[s]-a.eps {
				return false
			}
		}
		return true
	})]
}

// worstCorner returns the h ± δ that allows the worst next policy.
func (a *adversary) worstCorner(h []float64) (worst []float64) {
	most := math.Inf(-1)
	for signs := range 1 << len(h) {
		corner := slices.Clone(h)
		for s := range corner {
			corner[s] += a.delta * float64(signs>>s&1*2-1)
		}
		if loss := a.worstPolicy(corner).loss; loss > most {
			worst, most = corner, loss
		}
	}
	return worst
}

func (a *adversary) steps() Steps {
	return Steps{
		Improve: func(_ context.Context, _ int, h, _ []float64) ([]float64, error) {
			return byChoice(a.study.known.rows, a.worstPolicy(h).action), nil
		},
		Evaluate: func(ctx context.Context, _ int, policy, _ []float64) ([]float64, error) {
			return a.worstCorner(must(a.study.Exact(ctx, policy))), nil
		},
	}
}

func holds(t *testing.T, seed uint64, gap float64, bounds ...Bound) {
	t.Helper()
	for i, bound := range bounds {
		if !(gap <= bound.Value+1e-8) {
			t.Fatalf("seed %d: %v exceeds bound %d of %v", seed, gap, i, bounds)
		}
	}
}

func TestNoBoundIsViolatedByTheWorstErrors(t *testing.T) {
	const iterations = 10
	ctx, count := t.Context(), trials(200, 10000)
	var withGap, closest [2]float64
	for seed := range count {
		rng := rand.New(rand.NewPCG(seed, 1))
		m, eps, delta := ringModel(rng), rng.Float64()/4, rng.Float64()/4
		gamma := must(Gamma(ctx, m))
		for i, discount := range []float64{0, []float64{0.5, 0.875, 63.0 / 64}[seed%3]} {
			s := must(NewStudy(ctx, m, solve.Options{Discount: discount}))
			steps := newAdversary(ctx, s, eps, delta).steps()
			var last []float64
			steps.Done = func(_ int, policy, _ []float64) (bool, error) { last = policy; return false, nil }
			rows := must(s.Run(ctx, steps, iterations, gamma))
			for _, r := range rows {
				if holds(t, seed, r.Gap, r.Theorem, r.Certificate); discount == 0 {
					holds(t, seed, r.Gap, r.Sharper)
					atMost(t, "γ over all policies", gamma, r.Gamma)
				}
				atMost(t, "ε", r.Eps, eps+1e-10)
				atMost(t, "δ", r.Delta, delta+1e-10)
				if r.K > 1 && r.Gap > 1e-9 {
					closest[i] = max(closest[i], r.Gap/r.Theorem.Value)
				}
			}
			if rows[iterations-1].Gap > 1e-9 {
				withGap[i]++
			}
			if seed%25 == 0 {
				_, gap := differences(rounded(exact.Optimum(m, discount, 1)), rounded(exact.Follow(m, mdp.Policy{Probability: last}).Value(discount)))
				near(t, "gap", rows[iterations-1].Gap, gap, 1e-8)
			}
		}
	}
	t.Logf("of %d runs of Algorithms 2 and 1, %v end with a gap; the largest gap over bound is %.3f", count, withGap, closest)
	atMost(t, "half the runs, against those in which the adversary does harm", float64(count)/2, min(withGap[0], withGap[1]))
}

// applied returns the policy that a rule makes from q.
func applied(rows *mdp.Rows, u Update, logs, q []float64, beta float64) []float64 {
	policy := make([]float64, len(q))
	for s := range rows.States() {
		first, end := rows.ChoicesOf(s)
		u.Apply(policy[first:end], logs[first:end], q[first:end], beta)
	}
	return policy
}

func auditHolds(t *testing.T, seed uint64, report *Report) {
	t.Helper()
	for _, r := range report.Rounds {
		holds(t, seed, r.Gap, r.Proposition, r.Recursion, r.Certificate)
		if holds(t, seed, r.X, r.Lemma); report.Beta > 0 {
			holds(t, seed, r.Gap, r.Corollary)
		}
	}
}

// The errors of ±δ are aimed against the optimal action, or in every fourth model random.
func TestNoBoundOfAlgorithm3IsViolated(t *testing.T) {
	ctx := t.Context()
	for seed := range trials(200, 10000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m, delta := ringModel(rng), rng.Float64()/4
		for _, update := range []Update{Greedy, Softmax, Mirror} {
			a := must(NewAudit(ctx, m, AuditOptions{Update: update, Beta: 1 + 20*rng.Float64()}))
			logs, q := make([]float64, m.Choices()), make([]float64, m.Choices())
			for range 10 {
				policy := applied(&m.Rows, update, logs, q, a.options.Beta)
				must(a.evaluate(ctx, Observation{Policy: policy, Q: q}))
				for c, lowered := range a.known.best {
					if seed%4 == 0 {
						lowered = float64(rng.IntN(2))
					}
					q[c] = a.exact[c] + delta*(1-2*lowered)
				}
				must(a.Observe(ctx, Observation{Policy: policy, Q: q, Steps: 1}))
			}
			auditHolds(t, seed, a.Report())
		}
	}
}

func TestGammaAgainstEnumeration(t *testing.T) {
	for seed := range trials(4, 30) {
		m, least := ringModel(rand.New(rand.NewPCG(seed, 2))), 1.0
		for p := range exact.Policies(m) {
			least = min(least, slices.Min(exactShares(m, p)))
		}
		near(t, "γ over its exact value", must(Gamma(t.Context(), m))/least, 1, 1e-10)
	}
}
