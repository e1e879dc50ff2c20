package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/mdp"
)

// This file holds the parts of a model that tables and arrays store alike.

// rewardNamed returns the reward of d with a name, which it adds if need be.
func rewardNamed(d *mdp.Data, name string) *mdp.Reward {
	i := slices.IndexFunc(d.Rewards, func(r mdp.Reward) bool { return r.Name == name })
	if i < 0 {
		i, d.Rewards = len(d.Rewards), append(d.Rewards, mdp.Reward{Name: name})
	}
	return &d.Rewards[i]
}

// placeStateValues gives d a start distribution, a variable or a label.
func placeStateValues(d *mdp.Data, h heading, values []float64) error {
	switch h.role {
	case startRole:
		for s, p := range values {
			if p != 0 {
				d.Start = append(d.Start, mdp.Start{State: s, Probability: p})
			}
		}
		if values != nil && d.Start == nil {
			return errors.New("start is 0 for every state; make it 1 for the state to start in")
		}
	case variableRole:
		v := mdp.Variable{Name: h.name, Values: make([]int32, len(values))}
		for s, x := range values {
			v.Values[s] = int32(x)
		}
		d.Variables = append(d.Variables, v)
	case labelRole:
		l := mdp.Label{Name: h.name, Holds: make([]bool, len(values))}
		for s, x := range values {
			l.Holds[s] = x != 0
		}
		d.Labels = append(d.Labels, l)
	}
	return nil
}

// soleStart returns the start state, if it is certain.
func soleStart(m *mdp.Model) (state int, certain bool) {
	return m.Start[0].State, len(m.Start) == 1 && m.Start[0].Probability == 1
}

// startByState returns the start probability of each state.
func startByState(m *mdp.Model) ([]float64, error) {
	values := make([]float64, m.States())
	for _, start := range m.Start {
		var lost float64
		if values[start.State], lost = accurate.TwoSum(values[start.State], start.Probability); lost != 0 {
			return nil, fmt.Errorf("%s has several start probabilities, whose sum would be rounded; give it one", place(m.StateName(start.State), ""))
		}
	}
	return values, nil
}

// stateNamesOrNil spares the memory of names that are 0, 1, 2, ...
func stateNamesOrNil(names []string) []string {
	for s, name := range names {
		if n, ok := smallNumber(name); !ok || int(n) != s {
			return names
		}
	}
	return nil
}
