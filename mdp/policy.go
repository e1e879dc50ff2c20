package mdp

import "errors"

// A Policy says what to do in each state. Exactly one of its fields is set.
type Policy struct {
	// Action is the action of each state, for a deterministic policy.
	Action []int32
	// Probability is the chance of each choice, for a randomised policy. As in
	// a model, those of one state stand for themselves divided by their sum.
	// In continuous time they are shares of the time spent in the state.
	Probability []float64
}

// Chance returns the probability that p takes an action in a state of m.
func (p Policy) Chance(m *Model, state, action int) float64 {
	switch {
	case p.Action == nil:
		return p.Probability[m.Choice(state, action)]
	case int(p.Action[state]) == action:
		return 1
	}
	return 0
}

// Validate tells whether p is a policy for m. A fault in one state is reported
// as an [*Error].
func (p Policy) Validate(m *Model) error {
	if (p.Action == nil) == (p.Probability == nil) {
		return errors.New("a policy needs either an action for each state or a probability for each choice")
	}
	if p.Action == nil {
		return p.validateRandomised(m)
	}
	if err := checkLength("actions in the policy", len(p.Action), true, m.States(), "states"); err != nil {
		return err
	}
	for s, a := range p.Action {
		if a < 0 || int(a) >= m.Actions(s) {
			return m.errorAt(s, -1, -1, "the policy takes action %d; actions here run from 0 to %d", a, m.Actions(s)-1)
		}
	}
	return nil
}

func (p Policy) validateRandomised(m *Model) error {
	if err := checkLength("probabilities in the policy", len(p.Probability), true, m.Choices(), "choices"); err != nil {
		return err
	}
	for s := range m.States() {
		first, end := m.ChoicesOf(s)
		sum := 0.0
		for c := first; c < end; c++ {
			if !(p.Probability[c] >= 0) {
				return m.errorAt(s, c, -1, "the policy's probability is %v; it must be from 0 to 1", p.Probability[c])
			}
			sum += p.Probability[c]
		}
		if !sumsToOne(sum) {
			return m.errorAt(s, -1, -1, "the policy's probabilities sum to %.9g; make them sum to 1", sum)
		}
	}
	return nil
}
