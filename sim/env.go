// Package sim defines what a learner or a sampling planner may see of a system,
// and provides such views of models, Go descriptions and external programs.
package sim

import "github.com/longrun-mdp/longrun/mdp"

// An Env is one running trajectory. It is used by one goroutine at a time.
type Env interface {
	// Info describes the environment. It does not change.
	Info() Info
	// Reset starts the trajectory. One seed gives one trajectory for the same actions.
	Reset(seed uint64) (State, error)
	// Step takes one of the current state's actions, numbered from 0.
	Step(action int) (next State, reward float64, err error)
	// Variables fills in the current state's variables, in the order of Info.
	Variables(values []float64)
}

// A State is what an [Env] shows of where it is.
type State struct {
	// ID numbers the states from 0 without large gaps, perhaps in the order met.
	// It is [Unnumbered] where the environment does not enumerate its states.
	ID int
	// Actions is the number of actions available, at least 1.
	Actions int
}

// Unnumbered is the ID of every state of an environment that has only variables.
const Unnumbered = -1

// Info is what an environment declares.
type Info struct {
	// RewardRange holds every reward. It is the zero interval if not declared.
	RewardRange mdp.Interval
	// Minimize is true if the rewards are costs.
	Minimize bool
	// States and Choices are the totals, or 0 where they are not known.
	States, Choices int
	// Variables describes the state variables.
	Variables []Variable
	// Actions names all the kinds of action, for features that must mean the same
	// in every state. See [Kinds].
	Actions []string
}

// A Variable is a coordinate of the states. Its range is zero if not declared.
type Variable struct {
	Name  string
	Range mdp.Interval
}

// Kinds is implemented by an [Env] whose action numbers mean different things in
// different states. Without it, action a is of kind a.
type Kinds interface {
	// Kind returns the index in Info.Actions of an action of the current state.
	Kind(action int) int
}

// Names is implemented by an [Env] whose states or actions have names.
type Names interface {
	// StateName and ActionName take a state that has been met.
	StateName(state int) string
	ActionName(state, action int) string
}
