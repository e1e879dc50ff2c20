package solve

// Where to end up. Each end component becomes one node, since a policy can move
// freely inside it, with its ways out as choices and one more: to stop, for a
// reward of its gain. No end component is left, so every policy stops, and the
// best expected reward of a node is the optimal gain of its states.
//
// Stopping leads to node 0, which is absorbing and earns nothing. That makes this
// a problem of constant gain, zero, whose bias is the value sought. With a margin
// added to every step the bias passes the checker's test from above; with the
// margin subtracted, and the policy held, from below.

import (
	"math"
	"math/big"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/search"
)

type routes struct {
	*multichain
	nodes  *check.Problem
	nodeOf []int32 // by state
	// origin is the state and action behind each choice of nodes.
	origin     []stateAction
	stops      []int // by component
	longestRow int
}

type stateAction struct{ state, action int32 }

// stop is the action that stays in a component for good.
const stop = -1

// A route is a policy for the whole model with the vectors that bound its gain.
type route struct {
	policy       []int32
	below, above *check.Vector
}

func (m *multichain) newRoutes() *routes {
	p := m.problem
	r := &routes{multichain: m, nodeOf: make([]int32, p.States()), stops: make([]int, m.ends.Count)}
	// Nodes keep the order of the states, and with it any locality.
	count, choices, transitions := int32(1), int64(1+m.ends.Count), int64(1+m.ends.Count)
	for s, k := range m.ends.Of {
		if m.local[s] > 0 {
			r.nodeOf[s] = r.nodeOf[m.members.At(int(k))[0]]
		} else {
			r.nodeOf[s] = count
			count++
		}
		for c, next := range (graph.Graph{Rows: &p.Rows}).Edges(s) {
			if !m.ends.Inside(c) {
				choices, transitions, r.longestRow = choices+1, transitions+int64(len(next)), max(r.longestRow, len(next))
			}
		}
	}
	nodes := emptyLike(&check.Problem{Sign: 1, Discount: 1}, int(count), choices, transitions)
	r.origin = make([]stateAction, choices)
	addStop := func() {
		nodes.addTransition(0, 1)
		nodes.endChoice(0)
	}
	addStop()
	nodes.endState()
	for s, k := range m.ends.Of {
		if m.local[s] > 0 {
			continue
		}
		states := []int32{int32(s)}
		if k != graph.None {
			states, r.stops[k] = m.members.At(int(k)), nodes.Choices()
			r.origin[nodes.Choices()] = stateAction{int32(s), stop}
			addStop()
		}
		for _, state := range states {
			r.addWaysOut(nodes, int(state))
		}
		nodes.endState()
	}
	r.nodes = nodes.Problem
	return r
}

// exactRow returns a choice of the nodes without rounding.
func (r *routes) exactRow(c int) check.ExactRow {
	row := check.ExactRow{Weight: []*big.Rat{big.NewRat(1, 1)}, Reward: accurate.Rat(r.nodes.Reward[c]), Duration: big.NewRat(1, 1)}
	state, action := int(r.origin[c].state), int(r.origin[c].action)
	switch {
	case c == 0:
	case action == stop:
		if gain := r.wideGain[r.ends.Of[state]]; gain != nil {
			gain.Rat(row.Reward)
		}
	default:
		choice := r.problem.Choice(state, action)
		next, _ := r.problem.Row(choice)
		row.Weight = nil
		for k, w := range r.problem.ExactRow(choice).Weight {
			if r.nodeOf[next[k]] != r.nodeOf[state] {
				row.Weight = append(row.Weight, w)
			}
		}
		accurate.Normalise(row.Weight)
	}
	return row
}

// addWaysOut leaves out the transitions within a node: they only delay a choice.
func (r *routes) addWaysOut(nodes derived, s int) {
	first, end := r.problem.ChoicesOf(s)
	for c := first; c < end; c++ {
		if r.ends.Inside(c) {
			continue
		}
		next, weight := r.problem.Row(c)
		heaviest := 0.0
		for k, t := range next {
			if r.nodeOf[t] != r.nodeOf[s] {
				heaviest = max(heaviest, weight[k])
			}
		}
		_, exponent := math.Frexp(heaviest) // scaling by a power of two is exact
		for k, t := range next {
			if r.nodeOf[t] != r.nodeOf[s] {
				nodes.addTransition(r.nodeOf[t], math.Ldexp(weight[k], -exponent))
			}
		}
		r.origin[nodes.Choices()] = stateAction{int32(s), int32(c - first)}
		nodes.endChoice(0)
	}
}

// setStops pays the upper (side +1) or lower end of each component's gain, and
// reports whether all are finite.
func (r *routes) setStops(side float64) bool {
	for k, c := range r.stops {
		if r.nodes.Reward[c] = r.gain[k].Upper; side < 0 {
			r.nodes.Reward[c] = r.gain[k].Lower
		}
	}
	return !slices.ContainsFunc(r.nodes.Reward, func(x float64) bool { return math.IsInf(x, 0) })
}

// solve spends a share of the tolerance on margins, if routes take few steps.
func (r *routes) solve(share float64) *route {
	if r.ctx.Err() != nil || !r.setStops(-1) || !r.setStops(+1) {
		return nil
	}
	const expectedSteps = 256
	margin := math.Inf(1)
	nearZero := r.tolerance.nearZero(r.problem, r.stay)
	for _, gain := range r.gain {
		margin = min(margin, max(r.tolerance.awayFromZero(gain), nearZero))
	}
	margin *= share / expectedSteps
	goal := func(*search.Search) float64 { return margin / 4 }
	// The checker sees the longer rows of the model, and allows for their rounding.
	rounding := 2 + float64(r.longestRow)/4 + r.problem.Fuzz*0x1p52

	settings := r.settings()
	settings.Grounded = true
	s := search.New(r.nodes, settings)
	defer func() { r.count(s.Used, s.Rounds) }()
	s.Run(r.ctx, goal)
	s.SeekBound(+1, margin, rounding)
	s.Run(r.ctx, goal)
	above := r.spread(s.Vector())
	r.setStops(-1)
	s.SeekBound(-1, margin, rounding)
	s.Run(r.ctx, goal)
	return r.follow(s.Policy, r.spread(s.Vector()), above)
}

// solveWide is solve in wide arithmetic, for the components too.
func (r *routes) solveWide(bits uint) *route {
	exact := *r.nodes
	exact.Unrounded = r.exactRow
	w := search.NewWide(r.ctx, &exact, make([]int32, r.nodes.States()), bits)
	if w == nil {
		return nil
	}
	if r.widenComponents(bits); !r.setStops(-1) || !r.setStops(+1) {
		return nil
	}
	scale := math.SmallestNonzeroFloat64
	for c := range r.problem.Choices() {
		scale = max(scale, rewardSize(r.problem, c))
	}
	above := w.Solve(r.ctx, scale)
	r.setStops(-1)
	below := w.Solve(r.ctx, -scale)
	if above == nil || below == nil {
		return nil
	}
	return r.follow(w.Policy, r.spread(below), r.spread(above))
}

// spread gives each state the entry of its node.
func (r *routes) spread(v *check.Vector) *check.Vector {
	return &check.Vector{High: gather(v.High, r.nodeOf), Low: gather(v.Low, r.nodeOf), Wide: gather(v.Wide, r.nodeOf)}
}

func gather[T any](values []T, index []int32) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(index))
	for i, at := range index {
		gathered[i] = values[at]
	}
	return gathered
}

// follow turns a policy of the nodes into one of the model. In a component that
// is to be left, the other states head for the one with the way out.
func (r *routes) follow(ofNodes []int32, below, above *check.Vector) *route {
	policy := slices.Clone(r.stay)
	var exits []int32
	for s, k := range r.ends.Of {
		node := int(r.nodeOf[s])
		way := r.origin[r.nodes.Choice(node, int(ofNodes[node]))]
		if r.local[s] > 0 || way.action == stop {
			continue
		}
		if policy[way.state] = way.action; k != graph.None && len(r.members.At(int(k))) > 1 {
			exits = append(exits, way.state)
		}
	}
	if exits != nil && (graph.Graph{Rows: &r.problem.Rows, Dropped: r.ends.Outside}).Steer(r.ctx, exits, policy) != nil {
		return nil
	}
	return &route{policy, below, above}
}

