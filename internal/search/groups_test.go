package search

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/models"
)

func TestGroupsShortenADiffusionAndKeepItsAnswer(t *testing.T) {
	m, err := models.Build(t.Context(), "tandem", map[string]float64{"cap": 200})
	if err != nil {
		t.Fatal(err)
	}
	p, goal := &check.Problem{Rows: m.Rows, Reward: m.Expected(0), Sign: 1, Discount: 1}, func(*Search) float64 { return 1e-6 }
	grouped, plain := New(p, Settings{Only: Krylov}), New(p, Settings{Only: Krylov})
	plain.triedGroups = true
	if !grouped.Run(t.Context(), goal) || !plain.Run(t.Context(), goal) || math.Abs(grouped.Estimate.Mid()-plain.Estimate.Mid()) > 1e-6 {
		t.Errorf("%v with groups, and %v without", grouped.Estimate, plain.Estimate)
	}
	if 3*grouped.Work > 2*plain.Work {
		t.Errorf("work %d with groups, and %d without", grouped.Work, plain.Work)
	}
}
