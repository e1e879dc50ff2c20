package plan

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/solve"
)

func complexitiesOf(t *testing.T, m *mdp.Model, opt ComplexityOptions) []Complexity {
	mixing := must(solve.MeasureMixing(t.Context(), m, solve.MixingOptions{Work: 1e8}))(t)
	return must(Complexities(t.Context(), m, mixing, opt))(t).Rows
}

func TestComplexitiesOfTwoStates(t *testing.T) {
	// The law is (3/4, 1/4) and the distance 1.5·0.6ᵗ, so t = 3; the span is 1/0.4 ranges.
	var b mdp.Builder
	b.Action("low", "go", -10).To("low", 0.9).To("high", 0.1)
	b.Action("high", "go", 10).To("high", 0.7).To("low", 0.3)
	rows := complexitiesOf(t, must(b.Build())(t), ComplexityOptions{Epsilon: 2, Delta: 0.1, Discount: 0.9})
	for i, want := range []float64{
		200 * 9 * 81, 200 * 9, 2 * 128 * 2 * 9 / 0.01, 200 * 3 * 10, 2 * 24 * 3 * math.Log(400) / 0.001, 200 * 3, 200 * 2.5,
		2 / 0.001, 2 / 0.0001,
	} {
		if math.Abs(rows[i].Samples/want-1) > 1e-4 || rows[i].AtLeast {
			t.Errorf("%+v, want %v", rows[i], want)
		}
	}
}

func TestComplexitiesSayWhatTheyRestOn(t *testing.T) {
	var cycle mdp.Builder
	cycle.Action("a", "go", 0).To("b", 1)
	cycle.Action("b", "go", 1).To("a", 1)
	for i, row := range complexitiesOf(t, must(cycle.Build())(t), ComplexityOptions{}) {
		if needsMixing := i < 6; math.IsInf(row.Samples, 1) != needsMixing {
			t.Errorf("a periodic model has %+v", row)
		}
	}
	for i, row := range complexitiesOf(t, queueModel(t), ComplexityOptions{}) {
		if needsMixing := i < 6; row.AtLeast != needsMixing {
			t.Errorf("a model with too many policies has %+v", row)
		}
	}
}

func ExampleComplexities() {
	ctx := context.Background()
	m, _ := models.Build(ctx, "hard", nil)
	mixing, _ := solve.MeasureMixing(ctx, m, solve.MixingOptions{})
	table, _ := Complexities(ctx, m, mixing, ComplexityOptions{Epsilon: 0.01})
	for _, row := range table.Rows {
		if row.Necessary {
			fmt.Printf("%s: %s = %.3g\n", row.Name, row.Formula, row.Samples)
		}
	}
	// Output: Jin-Sidford 2021, lower bound: A t / eps^2 = 5.04e+06
}
