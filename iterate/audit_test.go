package iterate

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.12g, want %.12g", what, got, want)
	}
}

func atMost(t *testing.T, what string, got, most float64) {
	t.Helper()
	if !(got <= most+1e-12*math.Abs(most)) {
		t.Errorf("%s = %.12g, want at most %.12g", what, got, most)
	}
}

// twoStates has J* = 1.8, by b in state 0 and a in state 1.
func twoStates() *mdp.Model {
	var b mdp.Builder
	b.Action("0", "a", 0).To("0", 0.9).To("1", 0.1)
	b.Action("0", "b", 2).To("0", 0.9).To("1", 0.1)
	b.Action("1", "a", 0).To("0", 0.9).To("1", 0.1)
	b.Action("1", "b", 1).To("0", 0.1).To("1", 0.9)
	return must(b.Build())
}

func TestAuditOfTheUniformPolicy(t *testing.T) {
	m := twoStates()
	a := must(NewAudit(t.Context(), m, AuditOptions{Beta: 1}))
	r := must(a.Observe(t.Context(), Observation{uniformPolicy(&m.Rows), make([]float64, 4), 120, 100}))
	near(t, "gain", r.Gain, 11.0/12, 1e-14)
	near(t, "γ_Q", r.GammaQ, 1.0/12, 1e-14)
	near(t, "ρ", r.Rho, 5.0/6/0.9, 1e-14)
	near(t, "regret", r.Regret, 120*1.8-100, 1e-11)
	near(t, "pseudo-regret", r.PseudoRegret, 120*1.8-110, 1e-11)
	// The bias is (0, −5/6), so Q is r − J − (1, 1, 1, 9)/12.
	near(t, "δ", r.Delta, 1, 1e-14)
	near(t, "c0", a.Report().C0, 1.8, 1e-14)
}

func BenchmarkAuditRound(b *testing.B) {
	m := must(models.Build(b.Context(), "access", nil))
	a := must(NewAudit(b.Context(), m, AuditOptions{Beta: 1}))
	o := Observation{Policy: uniformPolicy(&m.Rows), Q: make([]float64, m.Choices()), Steps: 1}
	for b.Loop() {
		must(a.Observe(b.Context(), o))
	}
}
