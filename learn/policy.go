package learn

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// A Policy has one action for each state that was met. In any other state it
// picks uniformly at random, as the learner would have: a fixed action there
// might trap it for good.
type Policy struct {
	places  []place // by the environment's ID
	actions []int32 // by state, in the order met
}

func newPolicy(w *walker, actions []int32) *Policy {
	return &Policy{slices.Clone(w.places), actions}
}

// States returns the number of states met.
func (p *Policy) States() int { return len(p.actions) }

// Action returns the action of the state with an ID, if that state was met.
func (p *Policy) Action(id int) (action int, met bool) {
	if id < 0 || id >= len(p.places) || p.places[id].end == 0 {
		return 0, false
	}
	return int(p.actions[p.places[id].state]), true
}

// Act is the policy as a [sim.Actor], for the environment that it was learned in.
func (p *Policy) Act(_ sim.Env, state sim.State, random *rand.Rand) (int, error) {
	if action, met := p.Action(state.ID); met {
		return action, nil
	}
	return random.IntN(max(state.Actions, 1)), nil
}

// On returns the policy for the model whose simulation it was learned in. It is
// deterministic if every state with several actions was met.
func (p *Policy) On(m *mdp.Model) (mdp.Policy, error) {
	actions, certain := make([]int32, m.States()), true
	probability, err := spread(m, p.places, func(at place, chance []float64) { chance[p.actions[at.state]] = 1 }, uniform)
	if err != nil {
		return mdp.Policy{}, err
	}
	for s := range actions {
		action, met := p.Action(s)
		actions[s], certain = int32(action), certain && (met || m.Actions(s) == 1)
	}
	if certain {
		return mdp.Policy{Action: actions}, nil
	}
	return mdp.Policy{Probability: probability}, nil
}

// Table returns the states met and their actions under env's names, as a model
// in which nothing moves, and the policy for it. The two are what the writers of
// package format need where there is no model.
func (p *Policy) Table(env sim.Env) (*mdp.Model, mdp.Policy, error) {
	stateName, actionName := func(id int) string { return fmt.Sprint(id) }, func(_, action int) string { return fmt.Sprint(action) }
	if names, ok := env.(sim.Names); ok {
		stateName, actionName = names.StateName, names.ActionName
	}
	var b mdp.Builder
	for id := range p.places {
		if action, met := p.Action(id); met {
			state := stateName(id)
			b.Action(state, actionName(id, action)).To(state, 1)
		}
	}
	m, err := b.Build()
	if err != nil {
		return nil, mdp.Policy{}, err
	}
	return m, mdp.Policy{Action: make([]int32, m.States())}, nil
}

// spread returns a number for each choice of m, set state by state.
func spread(m *mdp.Model, places []place, met func(place, []float64), unmet func([]float64)) ([]float64, error) {
	const otherModel = "; give the model that was simulated"
	if len(places) > m.States() {
		return nil, fmt.Errorf("the learner met state %d, but the model has %d states%s", len(places)-1, m.States(), otherModel)
	}
	values := make([]float64, m.Choices())
	for s := range m.States() {
		first, end := m.ChoicesOf(s)
		if s >= len(places) || places[s].end == 0 {
			unmet(values[first:end])
		} else if at := places[s]; int(at.end-at.first) == end-first {
			met(at, values[first:end])
		} else {
			return nil, fmt.Errorf("the learner saw %d actions in state %d, but the model has %d%s", at.end-at.first, s, end-first, otherModel)
		}
	}
	return values, nil
}

func uniform(chance []float64) {
	for a := range chance {
		chance[a] = 1 / float64(len(chance))
	}
}
