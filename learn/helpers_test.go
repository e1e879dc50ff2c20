package learn_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/sim"
)

// must is for set-up that cannot fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type parameters = map[string]float64

func builtin(t testing.TB, name string, p parameters) *mdp.Model {
	return must(models.Build(t.Context(), name, p))
}

func envOf(m *mdp.Model) sim.Env { return must(sim.NewModel(m, "")).Env() }

// garnet has distinct successors, with flat Dirichlet weights, and uniform rewards.
func garnet(states, actions, branching int, seed uint64) *mdp.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	var b mdp.Builder
	for s := range states {
		for a := range actions {
			choice := b.Action(strconv.Itoa(s), strconv.Itoa(a), random.Float64())
			weights, sum := make([]float64, branching), 0.0
			for i := range weights {
				weights[i] = random.ExpFloat64()
				sum += weights[i]
			}
			for i, next := range random.Perm(states)[:branching] {
				choice.To(strconv.Itoa(next), weights[i]/sum)
			}
		}
	}
	return must(b.Build())
}

// noisy pays the greatest or the least reward of the range, with the same mean:
// the most noise that the range allows.
type noisy struct {
	sim.Env
	random *rand.Rand
	limits mdp.Interval
}

func (n *noisy) Reset(seed uint64) (sim.State, error) {
	n.random, n.limits = rand.New(rand.NewPCG(seed, 7)), n.Info().RewardRange
	return n.Env.Reset(seed)
}

func (n *noisy) Step(action int) (sim.State, float64, error) {
	next, mean, err := n.Env.Step(action)
	if n.limits.Lower+n.random.Float64()*n.limits.Width() < mean {
		return next, n.limits.Upper, err
	}
	return next, n.limits.Lower, err
}
