package linear

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// firstSeed is above those with which the defaults were chosen.
const firstSeed = 1001

// medianGain learns with an odd number of seeds, and logs the policies' exact gains.
func medianGain(t *testing.T, m *mdp.Model, opt Options, seeds int) float64 {
	simulated, gains := must(sim.NewModel(m, "")), make([]float64, seeds)
	par.Threads(0).Each(seeds, func(i int) {
		opt := opt
		opt.Steps, opt.Seed = 1e6, uint64(firstSeed+i)
		table := must(must(Learn(t.Context(), simulated.Env(), opt)).Policy.Tabulate(t.Context(), m))
		gains[i] = gainOf(t, only(m, table))
	})
	slices.Sort(gains)
	t.Logf("%d seeds: median %.4f, quartiles %.4f and %.4f, worst %.4f, best %.4f, optimum %.4f",
		seeds, gains[seeds/2], gains[seeds/4], gains[seeds-1-seeds/4], gains[0], gains[seeds-1], gainOf(t, m))
	return gains[seeds/2]
}

func gainOf(t *testing.T, m *mdp.Model) float64 {
	return must(solve.Optimize(t.Context(), m, solve.Options{Tolerance: 1e-4, Threads: 1})).Gain
}

// only returns the part of m that a policy reaches, with no other actions.
func only(m *mdp.Model, policy mdp.Policy) *mdp.Model {
	rewards := m.Expected(0)
	chain, _, err := mdp.Explore(context.Background(), mdp.Description[int]{
		Start: m.Start[0].State,
		Actions: func(s int, out *mdp.Choices[int]) {
			choice := m.Choice(s, int(policy.Action[s]))
			taken := out.Action("", rewards[choice])
			next, weight := m.Row(choice)
			for k := range next {
				taken.To(int(next[k]), weight[k])
			}
		},
	}, m.States())
	return must(chain, err)
}

func TestCrissCrossTarget(t *testing.T) {
	if os.Getenv("LONGRUN_FULL") == "" {
		t.Skip("set LONGRUN_FULL=1")
	}
	m := builtin("crisscross", map[string]float64{"cap": 40, "arrival": 0.6, "mu2": 1})
	if cost := -medianGain(t, m, Options{}, 51); cost > 2.86 {
		t.Errorf("the median cost is %v", cost)
	}
}

func TestOtherTasksAndSettings(t *testing.T) {
	if os.Getenv("LONGRUN_FULL") == "" {
		t.Skip("set LONGRUN_FULL=1")
	}
	type parameters = map[string]float64
	usual := parameters{"cap": 20, "arrival": 0.6}
	for _, c := range []struct {
		name, family string
		parameters   parameters
		opt          Options
		mostLoss     float64 // as a share of the optimum
	}{
		{"access", "access", nil, Options{}, 0.01},
		{"tandem", "tandem", parameters{"cap": 30}, Options{}, 0.05},
		{"fourqueue", "fourqueue", parameters{"outer": 10, "inner": 8}, Options{}, 0.2},
		{"light", "crisscross", parameters{"cap": 20, "arrival": 0.3, "mu2": 1.5}, Options{}, 0.02},
		{"heavy", "crisscross", parameters{"cap": 20, "arrival": 0.8}, Options{}, 0.1},
		{"greedy", "crisscross", usual, Options{Update: iterate.Greedy}, 0.1},
		{"mirror", "crisscross", usual, Options{Update: iterate.Mirror}, 0.1},
		{"td", "crisscross", usual, Options{Critic: TD}, 0.1},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := builtin(c.family, c.parameters)
			if best, median := gainOf(t, m), medianGain(t, m, c.opt, 5); best-median > c.mostLoss*max(best, -best) {
				t.Errorf("the median is %v, and the optimum %v", median, best)
			}
		})
	}
}
