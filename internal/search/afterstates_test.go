package search

import (
	"math"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/models"
)

func TestAfterstatesHaveEqualRowsAndKeepTheAnswer(t *testing.T) {
	m, err := models.Build(t.Context(), "maintenance", map[string]float64{"parts": 4, "levels": 8})
	if err != nil {
		t.Fatal(err)
	}
	goal := func(*Search) float64 { return 1e-9 }
	for _, discount := range []float64{1, 0.99} {
		p := &check.Problem{Rows: m.Rows, Reward: m.Expected(0), Sign: 1, Discount: discount}
		shared, plain := New(p, Settings{}), New(p, Settings{})
		plain.sought = true
		shared.Run(t.Context(), goal)
		plain.Run(t.Context(), goal)
		if shared.after == nil || len(shared.after.rows) > m.States() {
			t.Fatal("the states after repair were not found")
		}
		if gain := shared.Check(t.Context()); gain.Width() > 2e-9 || math.Abs(shared.Estimate.Mid()-gain.Mid()) > 1e-10 || discount == 1 && math.Abs(plain.Estimate.Mid()-gain.Mid()) > 2e-9 {
			t.Errorf("discount %v: estimated %v and proved %v; %v without afterstates", discount, shared.Estimate, gain, plain.Estimate)
		}
		for c, after := range shared.after.of {
			next, weight := m.Row(c)
			if sameNext, sameWeight := m.Row(int(shared.after.rows[after].Choice)); !slices.Equal(next, sameNext) || !slices.Equal(weight, sameWeight) {
				t.Fatalf("choice %d differs from its afterstate", c)
			}
		}
	}
}
