package sliced

// An incomplete factorisation hardly touches the wide, smooth shapes of an error,
// which are what makes a long diffusion slow. A small chain whose states are groups
// of neighbours sees them. With e its solution for each group's mean residual, the
// backward substitution starts from
//
//	p + e·(I − U)·1
//
// in place of p, and so yields about e more, with the steps between groups smoothed.

import (
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/mdp"
)

// Groups is a partition of a matrix's rows, and the chain between its parts. No
// group spans two blocks, so each thread keeps to its own.
type Groups struct {
	// Chain has one choice for each group. Its entries serve every policy.
	Chain mdp.Rows
	// Solve is set by the caller, to solve with Chain. Its two vectors may be one.
	Solve func(x, b []float64)

	of, size []int32
	// lifted is the new p, and staying is (I − U)·1.
	lifted, staying []float32
	// parts are partial sums, so that one row need not wait for the last.
	parts [][4]float32
	// values is the residual and then e. ones has each group's sum of the preconditioned ones.
	values, ones []float64
}

// Group joins neighbouring rows, about so many at a time.
func (a *Matrix) Group(size int) *Groups {
	g := &Groups{of: graph.Filled(a.size, graph.None), lifted: make([]float32, len(a.x)), staying: make([]float32, len(a.x))}
	// Until they are numbered, a group goes by its first row, and borders has its ways out.
	borders := make([][][2]int32, len(a.blocks))
	a.Threads.Each(len(a.blocks)-1, func(b int) {
		first := a.pages[a.blocks[b]]
		borders[b] = a.grow(g.of, first.blockFirst, first.blockEnd, size)
	})
	number := make([]int32, a.size)
	for row, seed := range slices.Backward(g.of) {
		if int(seed) == row {
			number[row], g.size = int32(len(g.size)), append(g.size, 0)
		}
		g.of[row] = number[seed]
		g.size[g.of[row]]++
	}
	count := len(g.size)
	g.parts, g.values, g.ones = make([][4]float32, count), make([]float64, count), make([]float64, count)
	next := make([][]int32, count)
	for _, border := range slices.Concat(borders...) {
		if from, to := g.of[border[0]], g.of[border[1]]; from != to {
			if at, found := slices.BinarySearch(next[from], to); !found {
				next[from] = slices.Insert(next[from], at, to)
			}
		}
	}
	c := &g.Chain
	c.StateStart, c.RowStart = []int64{0}, []int64{0}
	for group := range next {
		c.Next = append(c.Next, next[group]...)
		c.StateStart, c.RowStart = append(c.StateStart, int64(group+1)), append(c.RowStart, int64(len(c.Next)))
	}
	c.Weight = make([]float64, len(c.Next))
	return g
}

// grow searches breadth first from each row of a block that is still free. It returns
// pairs of rows that stand for all transitions, of any choice, between its groups and others.
func (a *Matrix) grow(seedOf []int32, lo, hi int32, size int) (borders [][2]int32) {
	var members []int32
	for seed := hi - 1; seed >= lo; seed-- {
		if seedOf[seed] != graph.None {
			continue
		}
		seedOf[seed], members = seed, append(members[:0], seed)
		beside, last := seed, seed
		for i := 0; i < len(members); i++ {
			state := a.state(int(members[i]))
			for _, t := range a.Next[a.RowStart[a.StateStart[state]]:a.RowStart[a.StateStart[state+1]]] {
				row := a.rowOf[t]
				inside := row >= lo && row < hi
				switch {
				case inside && seedOf[row] == seed:
				case inside && seedOf[row] == graph.None && len(members) < size:
					seedOf[row], members = seed, append(members, row)
				case inside && seedOf[row] == last:
				default:
					if borders = append(borders, [2]int32{seed, row}); inside && seedOf[row] != graph.None {
						beside, last = seedOf[row], seedOf[row]
					}
				}
			}
		}
		if len(members) < size/4 {
			for _, row := range members {
				seedOf[row] = beside
			}
		}
	}
	return borders
}

// Coarsen sets the rates of the chain to the means of those that are packed.
func (a *Matrix) Coarsen(g *Groups) {
	c, total := &g.Chain, make([]float64, len(g.Chain.Next))
	a.eachBlock(func(pages []page, _, _ int) kernel.Sums {
		for i := range pages {
			g.addCrossings(total, &pages[i].ahead, int32(a.withGhosts()))
			g.addCrossings(total, &pages[i].behind, int32(a.withGhosts()))
		}
		return kernel.Sums{}
	})
	// Most of what crosses a border both ways comes straight back, and must not count
	// as crossing a whole group.
	const returning = 0.8
	for group, size := range g.size {
		for k := c.RowStart[group]; k < c.RowStart[group+1]; k++ {
			c.Weight[k] = total[k]
			theirs, _ := c.Row(int(c.Next[k]))
			if back, found := slices.BinarySearch(theirs, int32(group)); found {
				c.Weight[k] -= returning * min(total[k], total[c.RowStart[c.Next[k]]+int64(back)])
			}
			c.Weight[k] /= float64(size)
		}
	}
}

// addCrossings adds the rates between groups to their entries of the chain.
func (g *Groups) addCrossings(total []float64, s *kernel.Slices, offset int32) {
	for slice := range len(s.Start) - 1 {
		from := (*[lanes]int32)(g.of[s.First+lanes*slice:])
		for k := s.Start[slice]; k < s.Start[slice+1]; k++ {
			cell := &s.Cells[k]
			for lane, column := range &cell.Next {
				if column >= offset {
					column -= offset
				}
				if to := g.of[column]; to != from[lane] && cell.Rate[lane] != 0 {
					entry := g.Chain.RowStart[from[lane]]
					for g.Chain.Next[entry] != to {
						entry++
					}
					total[entry] += float64(cell.Rate[lane])
				}
			}
		}
	}
}

// sumGroups adds up a vector over each group.
func (a *Matrix) sumGroups(sums []float64, vector []float32) {
	parts := a.groups.parts
	a.eachBlock(func(_ []page, lo, hi int) kernel.Sums {
		for of, x := a.groups.of[lo:hi], vector[lo:hi]; len(of) >= 4 && len(x) >= 4; of, x = of[4:], x[4:] {
			parts[of[0]][0] += x[0]
			parts[of[1]][1] += x[1]
			parts[of[2]][2] += x[2]
			parts[of[3]][3] += x[3]
		}
		return kernel.Sums{}
	})
	for i, p := range parts {
		sums[i] = float64(p[0] + p[1] + p[2] + p[3])
	}
	clear(parts)
}

// solveGroups finds e, less its constant, which is of no use and may be huge.
func (a *Matrix) solveGroups(p []float32) {
	e, sum := a.groups.values, 0.0
	a.sumGroups(e, p)
	for i, ones := range a.groups.ones {
		e[i] /= ones
	}
	a.groups.Solve(e, e)
	for _, value := range e {
		sum += value
	}
	for i := range e {
		e[i] -= sum / float64(len(e))
	}
}

// lift sets the new p for some rows.
func (g *Groups) lift(p []float32, rows *kernel.Slices) {
	lo, e := rows.First, g.values
	of := g.of[lo:rows.End()]
	lifted, given, staying := g.lifted[lo:][:len(of)], p[lo:][:len(of)], g.staying[lo:][:len(of)]
	for i, group := range of {
		lifted[i] = given[i] + staying[i]*float32(e[group])
	}
}
