package linalg

// The order of elimination, found from the graph alone and never from the
// numbering. States with at most two neighbours go first, since they add no
// fill; that disposes of lines, rings and trees. Hubs go last. The rest is cut
// by nested dissection, with a level of a breadth-first search from a far
// vertex as each separator (George and Liu).

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
)

// A subgraph is undirected, with its vertices numbered from 0.
type subgraph struct {
	state []int32 // the state behind each vertex
	start []int
	adj   []int32
}

func (g *subgraph) neighbours(v int32) []int32 { return g.adj[g.start[v]:g.start[v+1]] }

// An ordering lists the states in blocks, each of which is eliminated at once.
type ordering struct {
	states []int32
	ends   []int32
}

func (o *ordering) addBlock(states ...int32) {
	o.states = append(o.states, states...)
	o.ends = append(o.ends, int32(len(o.states)))
}

// leafSize is the size of a piece that is cheaper to treat as dense than to cut.
const leafSize = 12

// order returns false if the separators alone would cost more than maxWork.
func order(ctx context.Context, neighbours graph.Lists, n int, maxWork float64) (ordering, bool) {
	d := dissector{ctx: ctx, workLeft: maxWork,
		states: make([]int32, 0, n)}
	core, hubs := d.peel(neighbours, n)
	d.level, d.queue = make([]int32, len(core.state)), make([]int32, 0, len(core.state))
	d.number = make([]int32, len(core.state))
	ok := d.dissect(core)
	if len(hubs) > 0 {
		d.addBlock(hubs...)
	}
	return d.ordering, ok && ctx.Err() == nil
}

type dissector struct {
	ordering
	ctx                  context.Context
	workLeft             float64
	level, queue, number []int32
}

// peel orders the states of degree two or less, joining the two neighbours of
// each, and returns what is left apart from the hubs.
func (d *dissector) peel(neighbours graph.Lists, n int) (core *subgraph, hubs []int32) {
	gone, edges := make([]bool, n), 0
	for s := range n {
		edges += len(neighbours.At(s))
		if float64(len(neighbours.At(s))) > 64+16*math.Sqrt(float64(n)) {
			gone[s], hubs = true, append(hubs, int32(s))
		}
	}
	// The live neighbours of s are the first degree[s] of its list.
	whole := subgraph{make([]int32, n), make([]int, n+1), make([]int32, 0, edges)}
	degree, seenBy := make([]int32, n), graph.Filled(n, graph.None)
	for s := range int32(n) {
		for _, t := range neighbours.At(int(s)) {
			if !gone[s] && !gone[t] && seenBy[t] != s {
				seenBy[t], whole.adj = s, append(whole.adj, t)
			}
		}
		whole.state[s], whole.start[s+1] = s, len(whole.adj)
		degree[s] = int32(whole.start[s+1] - whole.start[s])
	}
	live := func(s int32) []int32 { return whole.neighbours(s)[:degree[s]] }
	var stack []int32
	for first := range int32(n) {
		if first%4096 == 0 && d.ctx.Err() != nil {
			return &subgraph{}, nil
		}
		for stack = append(stack, first); len(stack) > 0; {
			s := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; gone[s] || degree[s] > 2 {
				continue
			}
			gone[s] = true
			d.addBlock(s)
			for i, t := range live(s) {
				list, other := live(t), live(s)[len(live(s))-1-i]
				at := slices.Index(list, s)
				if other != t && !slices.Contains(list, other) {
					list[at] = other
					continue
				}
				list[at], list[len(list)-1] = list[len(list)-1], s
				degree[t]--
				stack = append(stack, t)
			}
		}
	}
	kept := make([]int32, 0, n-len(d.states))
	for s := range int32(n) {
		if seenBy[s] = graph.None; !gone[s] {
			seenBy[s], kept = int32(len(kept)), append(kept, s)
		}
	}
	return whole.extract(kept, seenBy), hubs
}

// extract copies the given vertices. number holds their new numbers, and None
// for their other neighbours.
func (g *subgraph) extract(vertices, number []int32) *subgraph {
	edges := 0
	for _, v := range vertices {
		edges += len(g.neighbours(v))
	}
	sub := &subgraph{make([]int32, len(vertices)), make([]int, len(vertices)+1), make([]int32, 0, edges)}
	for i, v := range vertices {
		for _, w := range g.neighbours(v) {
			if number[w] != graph.None {
				sub.adj = append(sub.adj, number[w])
			}
		}
		sub.state[i], sub.start[i+1] = g.state[v], len(sub.adj)
	}
	return sub
}

// search appends to the queue what root reaches, and sets the levels of those.
func (d *dissector) search(g *subgraph, root int32) {
	level, queue := d.level, append(d.queue, root)
	level[root] = 0
	for i := len(queue) - 1; i < len(queue); i++ {
		v := queue[i]
		for _, w := range g.neighbours(v) {
			if level[w] == graph.None {
				level[w], queue = level[v]+1, append(queue, w)
			}
		}
	}
	d.queue = queue
}

func (d *dissector) reset(g *subgraph) {
	d.queue = d.queue[:0]
	for v := range g.state {
		d.level[v] = graph.None
	}
}

func (d *dissector) dissect(g *subgraph) bool {
	if len(g.state) <= leafSize {
		if len(g.state) > 0 {
			d.addBlock(g.state...)
		}
		return true
	}
	if d.ctx.Err() != nil {
		return false
	}
	d.reset(g)
	var pieces [][]int32
	for v := range int32(len(g.state)) {
		if from := len(d.queue); d.level[v] == graph.None {
			d.search(g, v)
			pieces = append(pieces, d.queue[from:])
		}
	}
	var separator []int32
	if len(pieces) == 1 {
		far := d.queue[len(d.queue)-1]
		d.reset(g)
		d.search(g, far)
		pieces, separator = d.cut(g)
	}
	work := math.Pow(float64(len(separator)), 3) / 3
	if len(pieces) > 0 {
		work *= 10 // the fronts of both sides have it in their borders
	}
	// The searches count too: a graph that only ever sheds slivers is not worth it.
	searching := 32 * float64(len(g.adj))
	if len(g.state) > 4096 && slices.ContainsFunc(pieces, func(piece []int32) bool { return 16*len(piece) > 15*len(g.state) }) {
		searching *= 64
	}
	if d.workLeft -= work + searching; d.workLeft < 0 {
		return false
	}
	for i, v := range separator {
		d.number[v], separator[i] = graph.None, g.state[v]
	}
	subs := make([]*subgraph, len(pieces))
	for i, piece := range pieces {
		for j, v := range piece {
			d.number[v] = int32(j)
		}
		subs[i] = g.extract(piece, d.number)
	}
	for i, sub := range subs {
		if subs[i] = nil; !d.dissect(sub) {
			return false
		}
	}
	if len(separator) > 0 {
		d.addBlock(separator...)
	}
	return true
}

// cut picks the level of the last search that is smallest for the balance it gives.
func (d *dissector) cut(g *subgraph) (sides [][]int32, separator []int32) {
	queue, n := d.queue, len(d.queue)
	bestLo, bestHi, best := 0, n, math.Inf(1)
	for lo, hi := 1, 1; lo < n; lo = hi {
		for hi < n && d.level[queue[hi]] == d.level[queue[lo]] {
			hi++
		}
		if score := float64(hi-lo) / (float64(lo) * float64(n-hi)); score < best {
			bestLo, bestHi, best = lo, hi, score
		}
	}
	if bestHi == n {
		return nil, slices.Clone(queue) // nearly a clique
	}
	near := queue[:bestLo]
	for _, v := range queue[bestLo:bestHi] {
		if slices.ContainsFunc(g.neighbours(v), func(w int32) bool { return d.level[w] > d.level[v] }) {
			separator = append(separator, v)
		} else {
			near = append(near, v)
		}
	}
	return [][]int32{near, queue[bestHi:]}, separator
}
