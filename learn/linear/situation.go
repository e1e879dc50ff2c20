package linear

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// A situation is one state as the features see it. Its storage is reused.
type situation struct {
	*featureMap
	x    []float64 // the variables
	kind []int     // by action

	// Filled by describeState and describeActions.
	state, shared Vector
	each          []Vector
	// By action, filled by behaviour.weigh.
	score, probability []float64
}

func (m *featureMap) newSituation() *situation {
	return &situation{featureMap: m, x: make([]float64, len(m.variables))}
}

func (s *situation) describeState() error {
	s.state.reset()
	s.ofState.write(s.x, &s.state)
	return s.checkFeatures(&s.state, s.ofState.size)
}

func (s *situation) describeActions() error {
	actions := len(s.kind)
	s.score, s.probability = resize(s.score, actions), resize(s.probability, actions)
	if !s.ownActions() {
		s.shared.reset()
		s.perKind.write(s.x, &s.shared)
		return s.checkFeatures(&s.shared, s.perKind.size)
	}
	s.each = resize(s.each, actions)
	for a, kind := range s.kind {
		s.each[a].reset()
		s.own.Action(s.x, kind, &s.each[a])
		if err := s.checkFeatures(&s.each[a], s.actionSize); err != nil {
			return err
		}
	}
	return nil
}

func resize[T any](old []T, n int) []T { return slices.Grow(old[:0], n)[:n] }

func (s *situation) checkFeatures(v *Vector, size int) error {
	for _, e := range v.entries {
		if e.index < 0 || e.index >= size {
			return fmt.Errorf("at the variables %v a feature has the index %d; it must be from 0 to %d", s.x, e.index, size-1)
		}
		if !finite(e.value * e.value) {
			return fmt.Errorf("at the variables %v feature %d is %v; rescale it, or the variables", s.x, e.index, e.value)
		}
	}
	return nil
}

// actionFeatures returns an action's features, and the number to add to their indices.
func (s *situation) actionFeatures(action int) (v *Vector, offset int) {
	if s.ownActions() {
		return &s.each[action], 0
	}
	return &s.shared, s.kind[action] * s.perKind.size
}

// scores returns each action's features times the weights, in s.score.
func (s *situation) scores(weights []float64) []float64 {
	for a := range s.score {
		v, offset := s.actionFeatures(a)
		s.score[a] = v.dot(weights[offset:])
	}
	return s.score
}

// A translation reads states from an environment or a model whose variables and
// actions have the features' names, in any order.
type translation struct {
	column []int     // by variable of the features
	kindOf []int     // by kind of the environment
	values []float64 // by variable of the environment
}

func (m *featureMap) translate(variables, kinds []string) (*translation, error) {
	t := &translation{values: make([]float64, len(variables))}
	for _, v := range m.variables {
		column := slices.Index(variables, v.Name)
		if column < 0 {
			return nil, fmt.Errorf("the policy needs the variable %q, but the states have only %q", v.Name, variables)
		}
		t.column = append(t.column, column)
	}
	for _, name := range kinds {
		kind := slices.Index(m.kinds, name)
		if kind < 0 {
			return nil, fmt.Errorf("the policy does not know the action %q; it was learned with %q", name, m.kinds)
		}
		t.kindOf = append(t.kindOf, kind)
	}
	return t, nil
}

// read moves s to the current state of env.
func (t *translation) read(env sim.Env, state sim.State, s *situation) error {
	env.Variables(t.values)
	for i, column := range t.column {
		if s.x[i] = t.values[column]; !finite(s.x[i]) {
			return fmt.Errorf("the variable %q is %v; it must be finite", s.variables[i].Name, s.x[i])
		}
	}
	if state.Actions < 1 {
		return fmt.Errorf("the state with the variables %v has no action", s.x)
	}
	kinds, _ := env.(sim.Kinds)
	s.kind = s.kind[:0]
	for a := range state.Actions {
		kind := a
		if kinds != nil {
			kind = kinds.Kind(a)
		}
		if kind < 0 || kind >= len(t.kindOf) {
			return fmt.Errorf("at the variables %v action %d is of kind %d, but only %d kinds of action are declared", s.x, a, kind, len(t.kindOf))
		}
		s.kind = append(s.kind, t.kindOf[kind])
	}
	return s.describeActions()
}

// locator returns a function that moves s to a state of a model.
func (m *featureMap) locator(model *mdp.Model) (func(state int, s *situation) error, error) {
	names := make([]string, len(model.Variables))
	for i, v := range model.Variables {
		names[i] = v.Name
	}
	kinds := model.ActionNames
	if kinds == nil {
		for state := range model.States() {
			for len(kinds) < model.Actions(state) {
				kinds = append(kinds, model.ActionName(state, len(kinds)))
			}
		}
	}
	t, err := m.translate(names, kinds)
	if err != nil {
		return nil, err
	}
	return func(state int, s *situation) error {
		for i, column := range t.column {
			s.x[i] = float64(model.Variables[column].Values[state])
		}
		s.kind = s.kind[:0]
		for a := range model.Actions(state) {
			kind := a
			if model.ActionOf != nil {
				kind = int(model.ActionOf[model.Choice(state, a)])
			}
			s.kind = append(s.kind, t.kindOf[kind])
		}
		return s.describeActions()
	}, nil
}

// eachState calls visit with every state of a model, in order.
func (m *featureMap) eachState(ctx context.Context, model *mdp.Model, visit func(state int, s *situation) error) error {
	locate, err := m.locator(model)
	if err != nil {
		return err
	}
	s := m.newSituation()
	for state := range model.States() {
		if err := cmp.Or(ctx.Err(), locate(state, s)); err != nil {
			return err
		}
		if err := visit(state, s); err != nil {
			return err
		}
	}
	return nil
}
