package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A ProgramEnv is one trajectory of a [Program]. It implements [Env], [Names]
// and [Kinds]. Declared states are numbered as listed. Others are numbered in
// the order met, and keep their numbers across Reset.
type ProgramEnv struct {
	link     *connection
	declared *declaration
	// met holds the actions of each state, or nil until it is met.
	met     [][]int32
	choices int
	// named tells, once observed is true, whether the program names its states.
	named, observed bool

	steps     int64
	kinds     []int32
	variables []float64
}

// Env starts one process and reads its handshake. The process lives until Close,
// an error or the end of ctx; after that end, calls return the context's error.
func (p Program) Env(ctx context.Context) (*ProgramEnv, error) {
	workers, err := p.workers()
	if err != nil {
		return nil, err
	}
	if workers > 1 {
		return nil, errors.New("an environment is one program; call Env once for each trajectory")
	}
	link, err := p.connect(ctx, 0)
	if err != nil {
		return nil, err
	}
	_, d, err := p.greet(link)
	if err != nil {
		return nil, err
	}
	e := &ProgramEnv{link: link, declared: d, met: make([][]int32, d.info.States), variables: make([]float64, len(d.values))}
	copy(e.met, d.kinds)
	return e, nil
}

// Close ends the program's input, and kills what is left of it after two seconds.
func (e *ProgramEnv) Close() error {
	e.link.close(timeToFinish)
	return nil
}

// Info returns what the program declared.
func (e *ProgramEnv) Info() Info { return e.declared.info }

// Reset implements [Env].
func (e *ProgramEnv) Reset(seed uint64) (State, error) {
	g, start := newGenerator(seed), e.declared.start
	state, seen, err := e.observe(resetMessage{"reset", wireSeed(&g), start})
	if err == nil && start != nil && seen.State != nil && seen.State.text != start.text {
		err = fmt.Errorf(`it started in %q, not in %q; start in the reset's "state" when there is one`, seen.State.text, start.text)
	}
	if err != nil {
		return State{}, e.link.fail("the reset", err)
	}
	e.steps = 0
	return state, nil
}

// Step implements [Env].
func (e *ProgramEnv) Step(action int) (State, float64, error) {
	if uint(action) >= uint(len(e.kinds)) {
		return State{}, 0, badAction(action, len(e.kinds))
	}
	e.steps++
	taken := e.declared.actions.names[e.kinds[action]]
	state, seen, err := e.observe(stepMessage{"step", taken})
	if err == nil && seen.Reward == nil {
		err = errors.New(`the reply needs "reward", a finite number`)
	} else if err == nil {
		err = checkReward(float64(*seen.Reward), e.declared.info.RewardRange)
	}
	if err != nil {
		return State{}, 0, e.link.fail(fmt.Sprintf("step %d (action %q)", e.steps, taken.text), err)
	}
	return state, float64(*seen.Reward), nil
}

// observe sends a message and moves to the state in the reply.
func (e *ProgramEnv) observe(message any) (state State, seen observation, err error) {
	if err = e.link.exchange(context.Background(), message, &seen); err != nil {
		return state, seen, err
	}
	if state.ID, err = e.identify(seen.State); err != nil {
		return state, seen, err
	}
	kinds, err := e.actionsOf(state.ID, seen.Actions)
	if err != nil {
		return state, seen, err
	}
	e.kinds, state.Actions = kinds, len(kinds)
	return state, seen, e.readVariables(state.ID, seen.Variables)
}

func (e *ProgramEnv) identify(state *name) (int, error) {
	d := e.declared
	if !e.observed {
		e.observed, e.named = true, state != nil || d.info.States > 0 || len(d.values) == 0
	}
	switch {
	case state == nil && e.named:
		return 0, errors.New(`the reply needs "state"`)
	case state == nil:
		return Unnumbered, nil
	case !e.named:
		return 0, errors.New(`the reply has a "state", and earlier ones had none; give it always or never`)
	case d.info.States > 0:
		return d.states.find(*state, "state")
	}
	id := d.states.add(*state)
	if id == len(e.met) {
		e.met = append(e.met, nil)
	}
	return id, nil
}

func (e *ProgramEnv) actionsOf(state int, listed names) ([]int32, error) {
	d := e.declared
	kinds, err := d.kindsNamed(listed, d.kindsOf(state))
	switch {
	case err != nil || state == Unnumbered:
		return kinds, err
	case e.met[state] == nil:
		if e.choices += len(kinds); e.choices > MaxProgramSize {
			return nil, fmt.Errorf(`%w; leave out "state", and learn from the variables`, errTooManyChoices)
		}
		e.met[state] = kinds
	case !slices.Equal(kinds, e.met[state]):
		return nil, fmt.Errorf("state %q had the actions %s, and now has %s; list them the same way every time, and make whatever changes them part of the state",
			e.StateName(state), e.listing(e.met[state]), e.listing(kinds))
	}
	return kinds, nil
}

func (e *ProgramEnv) listing(kinds []int32) string {
	var texts []string
	for _, kind := range kinds {
		texts = append(texts, e.declared.info.Actions[kind])
	}
	return fmt.Sprintf("%.200s", fmt.Sprintf("%q", texts))
}

func (e *ProgramEnv) readVariables(state int, sent []number) error {
	if sent != nil && len(sent) != len(e.variables) {
		return fmt.Errorf("the reply has %d variables, and the handshake has %d", len(sent), len(e.variables))
	}
	for i, byState := range e.declared.values {
		switch {
		case sent != nil:
			e.variables[i] = float64(sent[i])
		case byState != nil:
			e.variables[i] = float64(byState[state])
		default:
			return fmt.Errorf(`the reply needs "variables", as the handshake has no "values" for %q`, e.declared.info.Variables[i].Name)
		}
	}
	return nil
}

// Variables implements [Env].
func (e *ProgramEnv) Variables(values []float64) { copy(values, e.variables) }

// Kind implements [Kinds].
func (e *ProgramEnv) Kind(action int) int { return int(e.kinds[action]) }

// StateName implements [Names]. An [Unnumbered] state has the empty name.
func (e *ProgramEnv) StateName(state int) string {
	if state == Unnumbered {
		return ""
	}
	return e.declared.states.names[state].text
}

// ActionName implements [Names]. [Unnumbered] stands for the current state.
func (e *ProgramEnv) ActionName(state, action int) string {
	kinds := e.kinds
	if state != Unnumbered {
		if kinds = e.met[state]; kinds == nil {
			kinds = e.declared.everyKind
		}
	}
	return e.declared.info.Actions[kinds[action]]
}
