package sim

import (
	"fmt"
	"math"

	"github.com/longrun-mdp/longrun/mdp"
)

// A Direction says whether more or less is better.
type Direction int

const (
	// AsDeclared leaves it to the source. A model's reward named "cost" is
	// minimised, and any other maximised.
	AsDeclared Direction = iota
	Maximize
	Minimize
)

// Overrides replace what a model, description or program declares. The zero
// value replaces nothing.
type Overrides struct {
	Direction Direction
	// Start is the name of the state to start in.
	Start string
	// RewardRange must hold every reward.
	RewardRange mdp.Interval
}

// apply puts the direction and the reward range into info.
func (o Overrides) apply(info *Info) error {
	if o.Direction != AsDeclared {
		info.Minimize = o.Direction == Minimize
	}
	if declared(o.RewardRange) {
		info.RewardRange = o.RewardRange
	}
	return checkRange(info.RewardRange)
}

func declared(i mdp.Interval) bool { return i != mdp.Interval{} }

func checkRange(i mdp.Interval) error {
	if declared(i) && !(i.Lower < i.Upper && i.Width() <= math.MaxFloat64) {
		return fmt.Errorf("the reward range is from %v to %v; it must be finite, with the lower end below the upper", i.Lower, i.Upper)
	}
	return nil
}

// checkReward tells whether a reward is finite and, if a range is declared, in it.
func checkReward(reward float64, allowed mdp.Interval) error {
	switch {
	case !(math.Abs(reward) <= math.MaxFloat64):
		return fmt.Errorf("the reward is %v; it must be a finite number", reward)
	case declared(allowed) && !allowed.Contains(reward):
		return fmt.Errorf("the reward %v is outside the declared range from %v to %v; widen the range", reward, allowed.Lower, allowed.Upper)
	}
	return nil
}
