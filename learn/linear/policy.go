package linear

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// A Policy takes the action whose features, times its weights, score highest;
// the first, if several do. It never changes, and is safe for concurrent use.
// It fits any environment or model whose variables and actions have its names.
type Policy struct {
	features *featureMap
	weights  []float64
}

// Features returns the features with which the policy was learned.
func (p *Policy) Features() Features { return p.features.Features }

// Weights returns a copy of the weights of the action features.
func (p *Policy) Weights() []float64 { return slices.Clone(p.weights) }

func (p *Policy) best(s *situation) (int, error) {
	scores := s.scores(p.weights)
	top := slices.Max(scores)
	if !finite(top) {
		return 0, fmt.Errorf("the policy's scores overflow at the variables %v", s.x)
	}
	return slices.Index(scores, top), nil
}

// Actor returns the policy at work in an environment, for one goroutine.
func (p *Policy) Actor(info sim.Info) (sim.Actor, error) {
	t, err := p.features.translate(variableNames(info.Variables), info.Actions)
	if err != nil {
		return nil, err
	}
	s := p.features.newSituation()
	return func(env sim.Env, state sim.State, _ *rand.Rand) (int, error) {
		if err := t.read(env, state, s); err != nil {
			return 0, err
		}
		return p.best(s)
	}, nil
}

// Tabulate returns the policy's action in every state of a model.
func (p *Policy) Tabulate(ctx context.Context, m *mdp.Model) (mdp.Policy, error) {
	actions := make([]int32, m.States())
	err := p.features.eachState(ctx, m, func(state int, s *situation) error {
		action, err := p.best(s)
		actions[state] = int32(action)
		return err
	})
	if err != nil {
		return mdp.Policy{}, err
	}
	return mdp.Policy{Action: actions}, nil
}
