package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/longrun-mdp/longrun/mdp"
)

// A TableActor follows a model's policy in an environment, matching states and
// actions by name. In a state that the model lacks it picks uniformly at random.
// It serves one environment.
type TableActor struct {
	// Unlisted counts the choices made at random, and Listed those made by the policy.
	Listed, Unlisted int64

	model  *mdp.Model
	policy mdp.Policy
	states map[string]int
	// chances holds, for each state met, the running sums of its actions' chances.
	chances map[int][]float64
}

// NewTableActor checks that the policy is one for m.
func NewTableActor(m *mdp.Model, policy mdp.Policy) (*TableActor, error) {
	if err := policy.Validate(m); err != nil {
		return nil, err
	}
	t := &TableActor{model: m, policy: policy, states: make(map[string]int, m.States()), chances: map[int][]float64{}}
	for s := range m.States() {
		t.states[m.StateName(s)] = s
	}
	return t, nil
}

// Act is an [Actor].
func (t *TableActor) Act(env Env, state State, random *rand.Rand) (int, error) {
	if state.ID == Unnumbered {
		return 0, errors.New("the environment does not name its states, so a table cannot apply to it; use a linear policy")
	}
	sums, met := t.chances[state.ID]
	if !met {
		var err error
		if sums, err = t.match(env, state); err != nil {
			return 0, err
		}
		t.chances[state.ID] = sums
	}
	switch {
	case state.Actions <= 1:
		return 0, nil
	case sums == nil:
		t.Unlisted++
		return random.IntN(state.Actions), nil
	}
	t.Listed++
	action := 0
	for u := random.Float64() * sums[len(sums)-1]; action < len(sums)-1 && u >= sums[action]; {
		action++
	}
	return action, nil
}

// match returns nil for a state that the model lacks.
func (t *TableActor) match(env Env, state State) ([]float64, error) {
	names, ok := env.(Names)
	if !ok {
		names = numbersAsNames{}
	}
	s, listed := t.states[names.StateName(state.ID)]
	if !listed {
		return nil, nil
	}
	offered := make(map[string]int, state.Actions)
	for a := range state.Actions {
		offered[names.ActionName(state.ID, a)] = a
	}
	sums := make([]float64, state.Actions)
	for own := range t.model.Actions(s) {
		name, chance := t.model.ActionName(s, own), t.policy.Chance(t.model, s, own)
		if a, ok := offered[name]; ok {
			sums[a] = chance
		} else if chance > 0 {
			return nil, fmt.Errorf("the policy takes %q in state %q, which offers no such action; its first is %q",
				name, t.model.StateName(s), names.ActionName(state.ID, 0))
		}
	}
	for a := 1; a < len(sums); a++ {
		sums[a] += sums[a-1]
	}
	return sums, nil
}

type numbersAsNames struct{}

func (numbersAsNames) StateName(state int) string      { return strconv.Itoa(state) }
func (numbersAsNames) ActionName(_, action int) string { return strconv.Itoa(action) }
