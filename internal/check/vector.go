package check

import (
	"math/big"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/mdp"
)

// A Vector gives each state the exact sum High + Low or, where Wide has an
// entry, that number. Low and Wide may be nil.
type Vector struct {
	High, Low []float64
	Wide      []*big.Float
}

func (v *Vector) isLevel(s int, next []int32) bool {
	for _, t := range next {
		if v.High[t] != v.High[s] || v.low(int(t)) != v.low(s) {
			return false
		}
	}
	return true
}

func (v *Vector) low(s int) float64 {
	if v.Low == nil {
		return 0
	}
	return v.Low[s]
}

func (v *Vector) wide(s int) (x *big.Rat) {
	if v.Wide != nil && v.Wide[s] != nil {
		x, _ = v.Wide[s].Rat(nil)
	}
	return x
}

// exact returns the entry of a state, or nil if it is not finite.
func (v *Vector) exact(s int) *big.Rat {
	if x := v.wide(s); x != nil {
		return x
	}
	high, low := accurate.Rat(v.High[s]), accurate.Rat(v.low(s))
	if high == nil || low == nil {
		return nil
	}
	return high.Add(high, low)
}

// At encloses the entry of a state.
func (v *Vector) At(s int) mdp.Interval {
	if x := v.wide(s); x != nil {
		return around(x)
	}
	return Add(point(v.High[s]), point(v.low(s)))
}
