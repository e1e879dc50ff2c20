package mdp

import (
	"context"
	"fmt"
	"slices"
)

// A Builder makes a model from named states and actions, added in any order.
// The zero value builds a model in discrete time with one reward. No method
// but Build fails: it reports the first fault, and names its place.
//
// States are numbered in the order of their first [Builder.Action], and the
// actions of a state likewise. For millions of states use [Explore] or [New].
type Builder struct {
	Time Time
	// Rewards names the rewards, in the order in which actions and outcomes give
	// their values. The default is one, named "reward".
	Rewards []string

	states   []string
	actions  map[string][]*Choice[string]
	choices  map[[2]string]*Choice[string]
	start    []Outcome[string]
	conflict error
}

// Action returns an action of a state, adding both if they are new. Rewards, if
// given, are what the action earns whatever its outcome; a later call for the
// same action may leave them out or repeat them, but not change them.
func (b *Builder) Action(state, action string, rewards ...float64) *Choice[string] {
	c := b.choices[[2]string{state, action}]
	if c == nil {
		c = b.add(state, action)
	}
	switch {
	case len(c.Rewards) == 0:
		c.Rewards = slices.Clone(rewards)
	case len(rewards) > 0 && !slices.Equal(rewards, c.Rewards) && b.conflict == nil:
		b.conflict = &Error{-1, -1, -1, choicePlace(state, action), fmt.Sprintf(
			"the rewards are given as %v and as %v; pass those that depend on the outcome to To", c.Rewards, slices.Clone(rewards))}
	}
	return c
}

func (b *Builder) add(state, action string) *Choice[string] {
	if b.choices == nil {
		b.actions, b.choices = map[string][]*Choice[string]{}, map[[2]string]*Choice[string]{}
	}
	if b.actions[state] == nil {
		b.states = append(b.states, state)
	}
	c := &Choice[string]{Action: action}
	b.actions[state] = append(b.actions[state], c)
	b.choices[[2]string{state, action}] = c
	return c
}

// Start adds to the probability of starting in a state. Without it the model
// starts in the first state.
func (b *Builder) Start(state string, probability float64) {
	b.start = append(b.start, Outcome[string]{Next: state, Weight: probability})
}

// Build validates what has been added and returns it as a model. A fault in one
// state or action is reported as an [*Error]. The builder stays usable, and
// shares nothing with the model.
func (b *Builder) Build() (*Model, error) {
	if b.conflict != nil {
		return nil, b.conflict
	}
	number := make(map[string]int, len(b.states))
	for s, state := range b.states {
		number[state] = s
	}
	if err := b.checkSuccessors(number); err != nil {
		return nil, err
	}
	start, err := b.startDistribution(number)
	if err != nil {
		return nil, err
	}
	d := Description[string]{
		Time:    b.Time,
		Rewards: b.Rewards,
		Name:    func(state string) string { return state },
		Actions: func(state string, out *Choices[string]) { out.list = b.actions[state] },
	}
	m, _, err := explore(context.Background(), &d, b.states, start, MaxStates)
	return m, err
}

// checkSuccessors catches a misspelt state where it is written.
func (b *Builder) checkSuccessors(number map[string]int) error {
	for s, state := range b.states {
		for a, c := range b.actions[state] {
			for _, o := range c.Outcomes {
				if _, known := number[o.Next]; !known {
					problem := fmt.Sprintf("it leads to %q; check the spelling of that state, as %s", o.Next, noActions)
					return &Error{s, -1, -1, choicePlace(state, nameOrNumber(c.Action, a)), problem}
				}
			}
		}
	}
	return nil
}

func (b *Builder) startDistribution(number map[string]int) ([]Start, error) {
	var start []Start
	position := map[int]int{}
	for _, o := range b.start {
		s, known := number[o.Next]
		if !known {
			return nil, fmt.Errorf("the start state %q has no actions; check its spelling", o.Next)
		}
		if i, repeated := position[s]; repeated && o.Weight >= 0 {
			start[i].Probability += o.Weight
		} else if o.Weight != 0 {
			position[s] = len(start)
			start = append(start, Start{s, o.Weight})
		}
	}
	if len(start) == 0 && len(b.start) > 0 {
		return nil, fmt.Errorf(startSumNotOne, 0.0)
	}
	return start, nil
}
