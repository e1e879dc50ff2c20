package iterate

import (
	"math"
	"math/rand/v2"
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

// bestValues is Q* of twoStates, up to a constant.
var bestValues = []float64{-2, 0, -2, -2.6}

// updated returns the policy that a rule makes from q in twoStates.
func updated(u Update, logs, q []float64, beta float64) []float64 {
	return applied(&twoStates().Rows, u, logs, q, beta)
}

// auditOneUpdate audits the policy that a rule makes from Q* in twoStates.
func auditOneUpdate(t *testing.T, u Update, beta float64) *Report {
	return auditExactly(t, twoStates(), AuditOptions{Update: u, Beta: beta, Q0: bestValues}, updated(u, make([]float64, 4), bestValues, beta))
}

func TestGreedyNeedsBetaOfOne(t *testing.T) {
	p := make([]float64, 2)
	Greedy.Apply(p, nil, []float64{1, 0}, 0.25)
	if _, err := NewAudit(t.Context(), twoStates(), AuditOptions{Update: Greedy, Beta: 0.25}); err == nil || p[0] != -1 || p[1] != 2 {
		t.Errorf("β = 1/4 gives %v and %v", p, err)
	}
	if Greedy.Apply(p, nil, []float64{1, 0}, 0.75); !(p[0] > 0 && p[0] < p[1]) {
		t.Errorf("β = 3/4 gives %v, where the best action should be the least likely", p)
	}
}

func TestLargeBetaDoesNotShrinkThePrintedBounds(t *testing.T) {
	const pairs, actionGap = 4, 2
	for _, beta := range []float64{1, 3, 10, 100} {
		r := auditOneUpdate(t, Greedy, beta)
		atMost(t, "greedy γ_Q", r.GammaQ, 1/(beta*pairs))
		atMost(t, "2ηnm, against the printed greedy β term", 2*r.Eta*pairs, r.Last.Printed.Value-r.C0)
		r = auditOneUpdate(t, Softmax, beta)
		atMost(t, "softmax γ_Q", r.GammaQ, math.Exp(-beta*actionGap))
		atMost(t, "ln(m)·exp(β·gap)/β, against the printed softmax bound", math.Ln2*math.Exp(beta*actionGap)/beta, r.Last.Printed.Value)
	}
	near(t, "the true gap at β = 100", auditOneUpdate(t, Softmax, 100).Last.Gap, 0, 1e-12)
	near(t, "γ_Q of a deterministic policy", auditExactly(t, twoStates(), AuditOptions{}, []float64{0, 1, 1, 0}).GammaQ, 0, 0)
}

func TestOmegaIsForTheBestValuedAction(t *testing.T) {
	var b mdp.Builder
	b.Action("0", "optimal", 1).To("0", 1)
	b.Action("0", "other", 0).To("0", 1)
	before, q := []float64{0.99, 0.01}, []float64{0, 1}
	m := must(b.Build())
	after := applied(&m.Rows, Mirror, []float64{math.Log(before[0]), math.Log(before[1])}, q, 1)
	r := auditExactly(t, m, AuditOptions{Update: Mirror, Beta: 1, Q0: q, Policy0: before}, after)
	near(t, "a mirror step's error, far above ln(1/0.99)", r.Eps, 0.973, 1e-3)
	near(t, "ε̄ by the argmax", r.EpsBar, math.Log(100), 1e-12)
}

// auditFromSkewedStart begins with Q* and a policy skewed against it, so that the
// policies are uniform, then greedy.
func auditFromSkewedStart(t *testing.T) *Report {
	o := AuditOptions{Update: Mirror, Beta: 100, Q0: bestValues, Policy0: []float64{1, math.Exp(-200), math.Exp(-60), 1}}
	r := auditExactly(t, twoStates(), o, []float64{0.5, 0.5, 0.5, 0.5}, []float64{0, 1, 0, 1})
	near(t, "gap", r.Last.Gap, 0.3, 1e-12)
	return r
}

func TestOmegaIncludesTheFirstPolicy(t *testing.T) {
	r := auditFromSkewedStart(t)
	near(t, "ln ω from k = 1", r.LogOmegaPrinted, math.Log(0.5), 1e-12)
	near(t, "the printed bound", r.C0+limitBound(r.Rounds[0].GammaQ, r.EpsBarPrinted, r.Delta), 0.090, 1e-3)
	near(t, "ln ω from k = 0", r.LogOmega, -200, 1e-9)
	atMost(t, "the gap, against the corrected bound", r.Last.Gap, limitBound(r.Rounds[0].GammaQ, r.EpsBar, 0))
}

func TestOmegaFallsExponentiallyInBeta(t *testing.T) {
	// The second action falls behind by 3 in summed Q, and is then valued best.
	const lag = 3
	behind, ahead := []float64{1, 0, 1, 0}, []float64{0, 1, 0, 1}
	values := [][]float64{behind, behind, behind, ahead, ahead}
	for _, beta := range []float64{0.1, 1, 10, 100, 1e4} {
		a, logs := must(NewAudit(t.Context(), twoStates(), AuditOptions{Update: Mirror, Beta: beta, Q0: values[0]})), make([]float64, 4)
		for k, q := range values[1:] {
			must(a.Observe(t.Context(), Observation{Policy: updated(Mirror, logs, values[k], beta), Q: q}))
		}
		near(t, "ln(1/ω)/β", a.Report().EpsBar, lag+math.Log1p(math.Exp(-beta*lag))/beta, 1e-9)
	}
}

func TestPropositionCountsTheFirstError(t *testing.T) {
	r := auditFromSkewedStart(t)
	near(t, "Proposition 4.2 without ε_1", r.C0+2*r.Delta+r.Last.Eps, 0, 1e-12)
	near(t, "Proposition 4.2", r.Last.Proposition.Value, 0.93, 1e-12)
}

// estimateC audits runs of tabular TD(0) from zero in twoStates, under the greedy
// policy of Q* and with the steps c1/(t + c1).
func estimateC(t *testing.T, beta, c1 float64, tau int64, runs int) float64 {
	m, rng := twoStates(), rand.New(rand.NewPCG(8, 0))
	a, policy := must(NewAudit(t.Context(), m, AuditOptions{})), updated(Greedy, make([]float64, 4), bestValues, beta)
	reward, toSecond := m.Expected(0), []float64{0.1, 0.1, 0.1, 0.9}
	for range runs {
		q, gain, pair := make([]float64, 4), 0.0, 1
		for step := range tau {
			next := 0
			if rng.Float64() < toSecond[pair] {
				next = 2
			}
			if rng.Float64() >= policy[next] {
				next++
			}
			size := c1 / (float64(step) + c1)
			q[pair] += size * (reward[pair] - gain + q[next] - q[pair])
			gain, pair = gain+size*(reward[pair]-gain), next
		}
		must(a.Observe(t.Context(), Observation{Policy: policy, Q: q, Steps: tau}))
	}
	return a.Report().CEstimate
}

func TestCIsNotUniformInBeta(t *testing.T) {
	// For a table the slowest rate Δ is about γ_Q, and the √τ rate needs c1·Δ > 1/2.
	tuned := func(beta float64, tau int64) float64 {
		return estimateC(t, beta, 1/auditOneUpdate(t, Greedy, beta).GammaQ, tau, 20)
	}
	one, ten, hundred := tuned(1, 1e5), tuned(10, 1e5), tuned(100, 1e5)
	atMost(t, "1.5·C at β = 1, against β = 10", 1.5*one, ten)
	atMost(t, "1.5·C at β = 10, against β = 100", 1.5*ten, hundred)
	near(t, "at β = 1, C for τ = 1e5 over C for τ = 1e4", one/tuned(1, 1e4), 1, 0.5)

	short, long := estimateC(t, 100, 150, 1e4, 20), estimateC(t, 100, 150, 1e6, 10)
	atMost(t, "with c1 fixed, 3·C for τ = 1e4, against τ = 1e6", 3*short, long)
}

func TestDeltaIgnoresAShift(t *testing.T) {
	shifted := make([]float64, 4)
	for c, q := range bestValues {
		shifted[c] = q + 1000
	}
	a := must(NewAudit(t.Context(), twoStates(), AuditOptions{}))
	near(t, "δ of Q + 1000", must(a.Observe(t.Context(), Observation{Policy: []float64{0, 1, 1, 0}, Q: shifted})).Delta, 0, 1e-12)
}

func TestBiasIsNotALimitOfSweeps(t *testing.T) {
	var swap mdp.Builder
	swap.Action("0", "a", 0).To("1", 1)
	swap.Action("1", "a", 1).To("0", 1)
	s, h, change := must(NewStudy(t.Context(), must(swap.Build()), solve.Options{})), make([]float64, 2), make([]float64, 2)
	for j := 1; j <= 10; j++ {
		s.known.residuals(change, h, 1)
		h[0], h[1] = h[0]+change[0], h[1]+change[1]
		near(t, "the drift of sweeps", (h[0]+h[1])/2, float64(j)*s.Optimum, 1e-12)
		near(t, "the cycle of relative sweeps", h[1]-h[0], float64(j%2), 0)
	}
	h = must(s.Exact(t.Context(), []float64{1, 1}))
	near(t, "the bias of a periodic chain", h[1]-h[0], 0.5, 1e-14)
	near(t, "γ without self-loops", must(Gamma(t.Context(), s.known.model)), 0.5, 1e-14)
}

func TestTabularFeaturesAreExact(t *testing.T) {
	f := &Features{Count: 4, Of: func(s, a int, phi []float64) { phi[2*s+a] = 1 }, Lambda: 0.5}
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
