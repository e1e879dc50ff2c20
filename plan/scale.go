package plan

import (
	"errors"
	"math"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// ErrNoRewardRange is returned by a method that needs bounds on the rewards.
var ErrNoRewardRange = errors.New("no reward range is declared, and samples cannot rule out a rare, huge reward; give the least and the greatest possible reward")

// A scale maps the user's rewards to [0, 1], where more is better.
type scale struct {
	rewards  mdp.Interval
	minimize bool
}

func newScale(info sim.Info) (scale, error) {
	if width := info.RewardRange.Width(); !(width > 0 && width <= math.MaxFloat64) {
		return scale{}, ErrNoRewardRange
	}
	return scale{info.RewardRange, info.Minimize}, nil
}

func (s scale) toUnit(reward float64) float64 {
	above := reward - s.rewards.Lower
	if s.minimize {
		above = s.rewards.Upper - reward
	}
	return min(max(above/s.rewards.Width(), 0), 1)
}

func (s scale) fromUnit(x float64) float64 {
	if s.minimize {
		return s.rewards.Upper - x*s.rewards.Width()
	}
	return s.rewards.Lower + x*s.rewards.Width()
}

// interval maps bounds on a gain back, rounding outward.
func (s scale) interval(lower, upper float64) mdp.Interval {
	a, b := s.fromUnit(lower), s.fromUnit(upper)
	rounding := 0x1p-50 * max(-s.rewards.Lower, s.rewards.Upper)
	return mdp.Interval{Lower: max(min(a, b)-rounding, s.rewards.Lower), Upper: min(max(a, b)+rounding, s.rewards.Upper)}
}
