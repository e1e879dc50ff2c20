package solve

// Where to end up: the stopping problem of nodes.go, solved from both sides. With
// a small cost on every step its values pass the checker's test from below, and
// ties are broken toward progress. With a small reward on every step they pass it
// from above.

import (
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/search"
	"github.com/longrun-mdp/longrun/mdp"
)

// A route is a policy for the whole model with the vectors that bound its gain.
type route struct {
	policy       []int32
	below, above *check.Vector
}

// componentLeader makes one node of each end component.
func (m *multichain) componentLeader(s int) int {
	if k := m.ends.Of[s]; k != graph.None {
		return int(m.members.At(int(k))[0])
	}
	return s
}

// route spends a share of the tolerance on margins, if routes take few steps.
func (n *nodes) route(share float64) *route {
	if n.ctx.Err() != nil || !n.setStops(+1) || !n.setStops(-1) {
		return nil
	}
	const expectedSteps = 1024
	nearZero := n.tolerance.nearZero(n.problem, n.stay)
	allowed := func(gain float64) float64 {
		return share * max(n.tolerance.awayFromZero(mdp.Interval{Lower: gain, Upper: gain}), nearZero)
	}
	margin := math.Inf(1)
	for _, gain := range n.gain {
		margin = min(margin, allowed(gain.Mid())/expectedSteps)
	}
	lower := n.bound(-1, margin, nil)
	below := n.spread(lower.Vector())
	value := func(s int) float64 { return below.High[s] + below.Low[s] }

	// Where a policy can linger all but for ever at no loss, a reward on every step
	// would add up without limit. Such plateaus become single nodes, which can only
	// raise the values, and by no more than they differ.
	flat := n.newNodes(n.plateauLeader(value, func(s int) float64 {
		return max(allowed(value(s))/expectedSteps, 8*margin)
	}))
	flat.setStops(+1)
	start := make([]float64, flat.stopping.States())
	for s, node := range flat.nodeOf {
		start[node] = value(s)
	}
	return n.follow(lower.Policy, below, flat.spread(flat.bound(+1, margin, start).Vector()))
}

// bound searches for the values with a margin on one side.
func (n *nodes) bound(side, margin float64, start []float64) *search.Search {
	settings := n.settings()
	settings.Grounded = true
	s := search.New(n.stopping, settings)
	if start != nil {
		s.StartFrom(start)
	}
	// The checker sees the longer rows of the model, and allows for their rounding.
	rounding := 2 + float64(n.longestRow)/4 + n.problem.Fuzz*0x1p52
	// The allowance for rounding depends on the values, so it takes a second pass.
	for range 2 {
		s.SeekBound(side, margin, rounding)
		s.Run(n.ctx, func(*search.Search) float64 { return margin / 4 })
	}
	n.count(s.Used, s.Rounds)
	return s
}

// plateauLeader joins the states of every choice on which the values are level,
// beside those of each end component.
func (n *nodes) plateauLeader(value, within func(state int) float64) func(int) int {
	parent := make([]int32, n.problem.States())
	for s := range parent {
		parent[s] = int32(n.componentLeader(s))
	}
	leader := func(s int) int {
		for int(parent[s]) != s {
			parent[s] = parent[parent[s]]
			s = int(parent[s])
		}
		return s
	}
	for s := range parent {
		here, limit := value(s), within(s)
		for c, next := range (graph.Graph{Rows: &n.problem.Rows}).Edges(s) {
			if n.ends.Inside(c) || slices.ContainsFunc(next, func(t int32) bool { return !(math.Abs(value(int(t))-here) <= limit) }) {
				continue
			}
			for _, t := range next {
				a, b := leader(s), leader(int(t))
				parent[max(a, b)] = int32(min(a, b))
			}
		}
	}
	return leader
}

// routeWide is route in wide arithmetic, for the components too.
func (n *nodes) routeWide(bits uint) *route {
	exact := *n.stopping
	exact.Unrounded = n.exactRow
	w := search.NewWide(n.ctx, &exact, make([]int32, n.stopping.States()), bits)
	if w == nil {
		return nil
	}
	if n.widenComponents(bits); !n.setStops(-1) || !n.setStops(+1) {
		return nil
	}
	scale := math.SmallestNonzeroFloat64
	for c := range n.problem.Choices() {
		scale = max(scale, rewardSize(n.problem, c))
	}
	above := w.Solve(n.ctx, scale)
	n.setStops(-1)
	below := w.Solve(n.ctx, -scale)
	if above == nil || below == nil {
		return nil
	}
	return n.follow(w.Policy, n.spread(below), n.spread(above))
}

// follow turns a policy of the nodes into one of the model. In a component that
// is to be left, the other states head for the one with the way out.
func (n *nodes) follow(ofNodes []int32, below, above *check.Vector) *route {
	policy := slices.Clone(n.stay)
	var exits []int32
	for s, k := range n.ends.Of {
		node := int(n.nodeOf[s])
		way := n.origin[n.stopping.Choice(node, int(ofNodes[node]))]
		if n.local[s] > 0 || way.action == stop {
			continue
		}
		if policy[way.state] = way.action; k != graph.None && len(n.members.At(int(k))) > 1 {
			exits = append(exits, way.state)
		}
	}
	if exits != nil && (graph.Graph{Rows: &n.problem.Rows, Dropped: n.ends.Outside}).Steer(n.ctx, exits, policy) != nil {
		return nil
	}
	return &route{policy, below, above}
}
