package graph

// Strong components by Tarjan's depth-first search, in time linear in the
// transitions. Components are numbered as they are completed, so every edge
// leads to the same or a lower number.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/memory"
)

// Components returns the strong components, successors first.
func (g Graph) Components(ctx context.Context) (Partition, error) {
	type frame struct {
		// The state is open[at], and so many successors of choice are seen.
		at, choice, followed int32
	}
	// low is 0 until a state is met, then the place of the oldest open state that
	// it reaches, then MaxInt32 less its component, which exceeds every place.
	low := memory.Make[int32](g.States())
	path, open := make([]frame, 0, len(low)), make([]int32, 0, len(low))
	var count, steps int
	enter := func(s int32) {
		first, _ := g.candidates(int(s))
		path, open = append(path, frame{int32(len(open)), int32(first), 0}), append(open, s)
		low[s] = int32(len(open))
	}
	for root := range low {
		if low[root] == 0 {
			enter(int32(root))
		}
	search:
		for len(path) > 0 {
			if steps++; stopped(ctx, steps) {
				return Partition{}, ctx.Err()
			}
			f := &path[len(path)-1]
			state := open[f.at]
			oldest := low[state]
			for _, end := g.candidates(int(state)); int(f.choice) < end; f.choice, f.followed = f.choice+1, 0 {
				next := g.successors(int(f.choice))
				for k := int(f.followed); k < len(next); k++ {
					if reached := low[next[k]]; reached < oldest {
						if reached == 0 {
							f.followed = int32(k) // seen again on return, to take its low
							enter(next[k])
							continue search
						}
						oldest, low[state] = reached, reached
					}
				}
			}
			if oldest == f.at+1 {
				for _, s := range open[f.at:] {
					low[s] = math.MaxInt32 - int32(count)
				}
				open = open[:f.at]
				count++
			}
			path = path[:len(path)-1]
		}
	}
	for s := range low {
		low[s] = math.MaxInt32 - low[s]
	}
	return Partition{low, count}, nil
}

// ClosedClasses returns the strong components that no edge leaves. Under a
// policy these are the recurrent classes.
func (g Graph) ClosedClasses(ctx context.Context) (Partition, error) {
	parts, err := g.Components(ctx)
	if err != nil {
		return parts, err
	}
	closed := make([]bool, parts.Count)
	for i := range closed {
		closed[i] = true
	}
	for s, part := range parts.Of {
		for _, next := range g.Edges(s) {
			closed[part] = closed[part] && allIn(parts.Of, next, part)
		}
	}
	return parts.keeping(closed), nil
}

func allIn(partOf, states []int32, part int32) bool {
	for _, s := range states {
		if partOf[s] != part {
			return false
		}
	}
	return true
}

// keeping renumbers the marked parts in place, in order, and dissolves the rest.
func (p Partition) keeping(keep []bool) Partition {
	number := Filled(p.Count, None)
	p.Count = 0
	for part, kept := range keep {
		if kept {
			number[part] = int32(p.Count)
			p.Count++
		}
	}
	for s, part := range p.Of {
		p.Of[s] = number[part]
	}
	return p
}
