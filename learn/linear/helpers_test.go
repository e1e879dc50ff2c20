package linear

import (
	"context"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func builtin(name string, parameters map[string]float64) *mdp.Model {
	return must(models.Build(context.Background(), name, parameters))
}

func envOf(m *mdp.Model) sim.Env { return must(sim.NewModel(m, "")).Env() }

func evaluate(m *mdp.Model, p *Policy) *solve.Evaluation {
	ctx := context.Background()
	return must(solve.Evaluate(ctx, m, must(p.Tabulate(ctx, m)), solve.Options{}))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// walk is a biased walk on 0 to 4 with an irregular reward of a given name, times
// a scale. Its last state has one action.
func walk(reward string, scale, shift float64) *mdp.Model {
	pay := [5][2]float64{{0, 1}, {3, 0}, {-2, -1}, {1, 4}, {2}}
	m, _, err := mdp.Explore(context.Background(), mdp.Description[int]{
		Rewards:   []string{reward},
		Variables: []mdp.Property[int, int]{{Name: "x", Of: func(x int) int { return x }}},
		Actions: func(x int, out *mdp.Choices[int]) {
			out.Action("down", scale*pay[x][0]+shift).To(max(x-1, 0), 0.8).To(min(x+1, 4), 0.2)
			if x < 4 {
				out.Action("up", scale*pay[x][1]+shift).To(max(x-1, 0), 0.3).To(x+1, 0.7)
			}
		},
	}, 5)
	return must(m, err)
}
