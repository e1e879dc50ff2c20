package iterate

// The three improvement rules of Algorithm 3, for the action values q of one
// state, which are maximised:
//
//	greedy   1/(βm) on each of the m actions, and 1 − 1/β more on the best; β ≥ 1
//	softmax  ∝ exp(β·q)
//	mirror   ∝ previous·exp(β·q), a step of mirror descent

import (
	"fmt"
	"math"
	"slices"
)

// An Update is a rule that makes a policy from action values.
type Update int

const (
	Softmax Update = iota
	Greedy
	Mirror
)

var updateNames = [...]string{Softmax: "softmax", Greedy: "greedy", Mirror: "mirror"}

// String returns the name that [ParseUpdate] reads.
func (u Update) String() string {
	if u < 0 || int(u) >= len(updateNames) {
		return fmt.Sprintf("Update(%d)", int(u))
	}
	return updateNames[u]
}

// ParseUpdate reads "greedy", "softmax" or "mirror".
func ParseUpdate(name string) (Update, error) {
	if i := slices.Index(updateNames[:], name); i >= 0 {
		return Update(i), nil
	}
	return 0, fmt.Errorf("unknown update %q; use greedy, softmax or mirror", name)
}

// Apply sets the probabilities of one state's actions. Only Mirror uses
// logWeight: the previous policy's log-probabilities up to a constant, all zero at
// first, which it advances. They are kept as logarithms because they underflow.
func (u Update) Apply(probability, logWeight, q []float64, beta float64) {
	switch u {
	case Greedy:
		for a := range probability {
			probability[a] = 1 / (beta * float64(len(q)))
		}
		probability[max(0, slices.Index(q, slices.Max(q)))] += 1 - 1/beta
	case Softmax:
		softmax(probability, q, beta)
	case Mirror:
		top := slices.Max(q)
		for a := range q {
			logWeight[a] += beta * (q[a] - top)
		}
		softmax(probability, logWeight, 1)
	}
}

func softmax(probability, x []float64, scale float64) {
	top, sum := slices.Max(x), 0.0
	for a := range x {
		probability[a] = math.Exp(scale * (x[a] - top))
		sum += probability[a]
	}
	for a := range probability {
		probability[a] /= sum
	}
}
