package iterate

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

// auditExactly audits the given policies with exact evaluation.
func auditExactly(t *testing.T, m *mdp.Model, o AuditOptions, policies ...[]float64) *Report {
	a := must(NewAudit(t.Context(), m, o))
	for _, p := range policies {
		must(a.evaluate(t.Context(), Observation{Policy: p, Q: a.q}))
		must(a.Observe(t.Context(), Observation{Policy: p, Q: a.exact, Steps: 1}))
	}
	return a.Report()
}

func TestErrata(t *testing.T) {
	m, uniform, p := twoStates(), []float64{0.5, 0.5, 0.5, 0.5}, make([]float64, 2)
	Greedy.Apply(p, nil, []float64{1, 0}, 0.25)
	if _, err := NewAudit(t.Context(), m, AuditOptions{Update: Greedy, Beta: 0.25}); err == nil || p[0] != -1 {
		t.Errorf("β = 1/4 gives %v and %v", p, err)
	}
	near(t, "γ_Q of a deterministic policy", auditExactly(t, m, AuditOptions{}, []float64{0, 1, 1, 0}).GammaQ, 0, 0)

	Mirror.Apply(p, []float64{math.Log(0.99), math.Log(0.01)}, []float64{0, 1}, 1)
	r := auditExactly(t, m, AuditOptions{Update: Mirror, Beta: 1, Q0: []float64{0, 1, 0, 1}, Policy0: []float64{0.99, 0.01, 0.99, 0.01}}, append(p, p...))
	near(t, "a mirror step's error, far above ln(1/0.99)", r.Eps, 0.973, 1e-3)
	near(t, "ε̄ by the argmax", r.EpsBar, math.Log(100), 1e-12)

	// From Q* and a policy skewed against it, the policies are uniform, then greedy.
	r = auditExactly(t, m, AuditOptions{Update: Mirror, Beta: 100, Q0: []float64{-2, 0, -2, -2.6}, Policy0: []float64{1, math.Exp(-200), math.Exp(-60), 1}}, uniform, []float64{0, 1, 0, 1})
	near(t, "gap", r.Last.Gap, 0.3, 1e-12)
	near(t, "ω from k = 1", r.LogOmegaPrinted, math.Log(0.5), 1e-12)
	near(t, "ω from k = 0, which falls with β", r.LogOmega, -200, 1e-9)
	near(t, "Proposition 4.2 without ε_1", r.C0+2*r.Delta+r.Last.Eps, 0, 1e-12)
	near(t, "Proposition 4.2", r.Last.Proposition.Value, 0.93, 1e-12)

	near(t, "δ of shifted values", distance([]float64{1000, 1001}, []float64{0, 1}), 0, 0)

	var swap mdp.Builder
	swap.Action("0", "a", 0).To("1", 1)
	swap.Action("1", "a", 1).To("0", 1)
	h := must(must(NewStudy(t.Context(), must(swap.Build()), solve.Options{})).Exact(t.Context(), []float64{1, 1}))
	near(t, "the bias of a periodic chain", h[1]-h[0], 0.5, 1e-14)
}

func TestTabularFeaturesAreExact(t *testing.T) {
	f := &Features{4, func(s, a int, phi []float64) { phi[2*s+a] = 1 }, 0.5}
	near(t, "δ_0", auditExactly(t, twoStates(), AuditOptions{Features: f}, []float64{0.3, 0.7, 0.6, 0.4}).Delta0, 0, 1e-12)
}

func TestTinyGammaKeepsItsDigits(t *testing.T) {
	m := must(mdp.Mix(must(models.Build(t.Context(), "riverswim", map[string]float64{"n": 12})), 0.01)).Model
	// Always drifting left is a birth-death chain, with a product form.
	flow := func(from, to int) (p float64) {
		next, weight := m.Row(m.Choice(from, 0))
		for i := range next {
			if int(next[i]) == to {
				p += weight[i]
			}
		}
		return p
	}
	last, total := 1.0, 1.0
	for s := range 11 {
		last *= flow(s, s+1) / flow(s+1, s)
		total += last
	}
	near(t, "γ over its closed form", must(Gamma(t.Context(), m))*total/last, 1, 1e-10)
}

func TestFixedPointIsNotAProjection(t *testing.T) {
	f := &Features{Count: 1, Of: func(s, a int, phi []float64) { phi[0] = float64(s * a) }}
	a := must(NewAudit(t.Context(), twoStates(), AuditOptions{Features: f}))
	must(a.evaluate(t.Context(), Observation{Policy: a.policy, Q: a.q}))
	// θ = (r − J)/(1 − the chance of repeating the pair).
	near(t, "θ", must(a.critic.features.fixedPoint(t.Context(), a.known, a.policy))[3], (1.0/12)/0.55, 1e-12)
}

func TestRegretSumsTheDecayOfEachRound(t *testing.T) {
	r := &Report{GammaQ: 0.5, C0: 1, FollowsUpdate: true}
	for k := 1; k <= 10; k++ {
		r.Rounds = append(r.Rounds, Round{K: k, Steps: int64(k)})
	}
	r.boundRounds()
	near(t, "the sum, printed as 10/1024", r.RegretBound.Value, 2-1.0/512, 1e-12)
	tau, beta := Schedule(1e6, 0, 0)
	near(t, "τ", float64(tau), 1e4, 0)
	near(t, "β", beta, 100, 0)
}
