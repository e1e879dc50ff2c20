package solve

// The problem of where to end up, on nodes that are sets of states. A policy is
// allowed to move freely within a node, so its choices are the ways out of any of
// its states, and for each end component in it one more: to stop, for a reward of
// that component's gain. Where the nodes are the maximal end components and the
// other states singly, nothing is gained by that freedom, every policy stops, and
// a node's best expected reward is the optimal gain of its states.
//
// Stopping leads to node 0, which is absorbing and earns nothing. That makes this
// a problem of constant gain, zero, whose bias is the value sought.

import (
	"math"
	"math/big"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/memory"
)

type nodes struct {
	*multichain
	stopping *check.Problem
	nodeOf   []int32 // by state
	// origin is the state and action behind each choice of stopping.
	origin     []stateAction
	stops      []int // the choice of each component
	longestRow int
}

type stateAction struct{ state, action int32 }

// stop is the action that stays in a component for good.
const stop = -1

// newNodes puts together the states that have the same leader, a state no later
// than themselves. Nodes keep the order of the states, and with it any locality.
func (m *multichain) newNodes(leader func(state int) int) *nodes {
	p := m.problem
	n := &nodes{multichain: m, nodeOf: make([]int32, p.States()), stops: make([]int, m.ends.Count)}
	count, choices, transitions := 1, int64(1+m.ends.Count), int64(1+m.ends.Count)
	for s := range n.nodeOf {
		if n.nodeOf[s] = n.nodeOf[leader(s)]; leader(s) == s {
			n.nodeOf[s] = int32(count)
			count++
		}
		for c, next := range (graph.Graph{Rows: &p.Rows}).Edges(s) {
			if !m.ends.Inside(c) {
				choices, transitions, n.longestRow = choices+1, transitions+int64(len(next)), max(n.longestRow, len(next))
			}
		}
	}
	rows := emptyLike(&check.Problem{Sign: 1, Discount: 1}, count, choices, transitions)
	n.origin = make([]stateAction, 0, choices)
	addStop := func(s int32) {
		rows.addTransition(0, 1)
		rows.endChoice(0)
		n.origin = append(n.origin, stateAction{s, stop})
	}
	addStop(graph.None)
	members := graph.Partition{Of: n.nodeOf, Count: count}.Members()
	for node := range count {
		for _, s := range members.At(node) {
			if k := m.ends.Of[s]; k != graph.None && m.local[s] == 0 {
				n.stops[k] = rows.Choices()
				addStop(s)
			}
			n.addWaysOut(rows, int(s))
		}
		rows.endState()
	}
	n.stopping = rows.Problem
	return n
}

// addWaysOut leaves out the transitions within a node: they only delay a choice.
func (n *nodes) addWaysOut(rows derived, s int) {
	first, end := n.problem.ChoicesOf(s)
	for c := first; c < end; c++ {
		if n.ends.Inside(c) {
			continue
		}
		next, weight := n.problem.Row(c)
		heaviest := 0.0
		for k, t := range next {
			if n.nodeOf[t] != n.nodeOf[s] {
				heaviest = max(heaviest, weight[k])
			}
		}
		if heaviest == 0 {
			continue
		}
		_, exponent := math.Frexp(heaviest) // scaling by a power of two is exact
		for k, t := range next {
			if n.nodeOf[t] != n.nodeOf[s] {
				rows.addTransition(n.nodeOf[t], math.Ldexp(weight[k], -exponent))
			}
		}
		rows.endChoice(0)
		n.origin = append(n.origin, stateAction{int32(s), int32(c - first)})
	}
}

// exactRow returns a choice without rounding.
func (n *nodes) exactRow(c int) check.ExactRow {
	row := check.ExactRow{Weight: []*big.Rat{big.NewRat(1, 1)}, Reward: accurate.Rat(n.stopping.Reward[c]), Duration: big.NewRat(1, 1)}
	state, action := int(n.origin[c].state), int(n.origin[c].action)
	switch {
	case c == 0:
	case action == stop:
		if gain := n.wideGain[n.ends.Of[state]]; gain != nil {
			gain.Rat(row.Reward)
		}
	default:
		choice := n.problem.Choice(state, action)
		next, _ := n.problem.Row(choice)
		row.Weight = nil
		for k, w := range n.problem.ExactRow(choice).Weight {
			if n.nodeOf[next[k]] != n.nodeOf[state] {
				row.Weight = append(row.Weight, w)
			}
		}
		accurate.Normalise(row.Weight)
	}
	return row
}

// setStops pays the upper (side +1) or lower end of each component's gain, and
// reports whether all are finite.
func (n *nodes) setStops(side float64) bool {
	for k, c := range n.stops {
		if n.stopping.Reward[c] = n.gain[k].Upper; side < 0 {
			n.stopping.Reward[c] = n.gain[k].Lower
		}
	}
	return !slices.ContainsFunc(n.stopping.Reward, func(x float64) bool { return math.IsInf(x, 0) })
}

// spread gives each state the entry of its node.
func (n *nodes) spread(v *check.Vector) *check.Vector {
	return &check.Vector{High: gather(v.High, n.nodeOf), Low: gather(v.Low, n.nodeOf), Wide: gather(v.Wide, n.nodeOf)}
}

// gather keeps an absent array absent.
func gather[T any](values []T, index []int32) []T {
	if values == nil {
		return nil
	}
	return memory.Pick(values, index)
}
