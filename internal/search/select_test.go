package search

import (
	"testing"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/models"
)

func TestSearchDoesNotEndOnAListThatMissesTheBestChoices(t *testing.T) {
	m, err := models.Build(t.Context(), "garnet", map[string]float64{"n": 500})
	if err != nil {
		t.Fatal(err)
	}
	const goal = 1e-8
	for _, discount := range []float64{1, 0.9} {
		s := New(&check.Problem{Rows: m.Rows, Reward: m.Expected(0), Sign: 1, Discount: discount}, Settings{})
		s.rivals = make([][]kernel.Pair, s.split().Blocks())
		s.Run(t.Context(), func(*Search) float64 { return goal })
		if gain := s.Check(t.Context()); gain.Width() > 2*goal {
			t.Errorf("at a discount of %v the search ended on %v", discount, gain)
		}
	}
}
