// Package sliced holds the chain of a policy in single precision, eight rows side
// by side, and solves its equations roughly and fast.
//
// Each solve is for a correction to a vector that the caller keeps in double
// precision, against residuals that the caller computes from the model itself. So
// the few digits here limit how much one round gains, not where the rounds end.
package sliced

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/internal/partition"
	"github.com/longrun-mdp/longrun/mdp"
)

const (
	lanes = kernel.Lanes
	// The rows of a page are stored together, and moved together when one outgrows its place.
	// It has at most pageRows, and long rows fill it at about pageEntries.
	pageRows, pageEntries = 512, 1 << 14
)

// A Source says where rates come from: Scale·weight/duration.
type Source struct {
	*mdp.Rows
	// Unless Rates is set, each row is first divided by its sum.
	Rates bool
	// Duration may be nil.
	Duration []float64
	// Scale brings the rates to at most about 1.
	Scale   float64
	Threads par.Threads
	// Part is nil unless these are one rank's rows.
	Part *partition.Part
}

// A Matrix is the map (A x)[s] = Σ rate·(x[s] − x[next]) of one policy at a time.
type Matrix struct {
	Source
	// stateOf has the state of each row; the last few repeat a state, to fill a
	// slice. It and its inverse are nil while rows are in the order of the states.
	stateOf, rowOf []int32
	size           int
	pages          []page
	// blocks[b] to blocks[b+1]-1 are the pages that one thread takes in a solve.
	blocks []int
	action []int32 // by row
	arena  arena
	cells  int64

	// right is the right side or the residual, and x the solution.
	right, x, scratch []float32
	solver
}

// A page holds in ahead the entries that lead to later slices of its own block,
// and in behind all others. In the order of the states, all are behind.
type page struct {
	ahead, behind kernel.Slices
	// blockFirst and blockEnd bound the rows of the page's block.
	blockFirst, blockEnd int32
}

// New returns a matrix for [Matrix.Sweep] or, given levels, for [Matrix.Solve].
func New(source Source, levels *graph.Levels) *Matrix {
	a := &Matrix{Source: source, size: (source.States() + lanes - 1) &^ (lanes - 1)}
	ends := []int{a.size}
	if levels != nil {
		ends = a.arrange(levels)
	}
	first, rows := 0, min(max(pageEntries/(1+a.Transitions()/a.Choices())&^(lanes-1), lanes), pageRows)
	starts := make([]int32, 2*(a.size/lanes+a.size/rows+len(ends)))
	for _, end := range ends {
		a.blocks = append(a.blocks, len(a.pages))
		for row := first; row < end; row += rows {
			count := min(rows, end-row)/lanes + 1
			a.pages = append(a.pages, page{
				kernel.Slices{Start: starts[:count], First: row}, kernel.Slices{Start: starts[count : 2*count], First: row}, int32(first), int32(end),
			})
			starts = starts[2*count:]
		}
		first = end
	}
	a.blocks = append(a.blocks, len(a.pages))
	a.action = graph.Filled(a.size, graph.None)
	a.arena.chunk = int(min(a.typicalWork()/lanes/2, 1<<17))
	vector := func() []float32 { return memory.Make[float32](a.size + lanes) }
	if a.x = vector(); levels == nil {
		a.right, a.scratch = memory.Make[float32](a.withGhosts()), memory.Make[float32](a.withGhosts())
	} else {
		a.right, a.scratch = vector(), memory.Make[float32](a.withGhosts()+len(a.x))
		a.inverse, a.constant, a.best, a.excess = vector(), vector(), vector(), vector()
	}
	return a
}

// withGhosts is the length of a vector that rows point into.
func (a *Matrix) withGhosts() int { return a.size + lanes + a.Part.Ghosts() }

// typicalWork guesses the entries of a policy's rows, with two more for each state.
func (a *Matrix) typicalWork() int64 {
	return int64(float64(a.size) * (2 + float64(a.Transitions())/float64(a.Choices())))
}

// Entries returns the number of stored entries, padding included, on all ranks.
func (a *Matrix) Entries() int64 { return lanes * a.cells }

func (a *Matrix) state(row int) int {
	if row = min(row, len(a.StateStart)-2); a.stateOf != nil {
		return int(a.stateOf[row])
	}
	return row
}

func (a *Matrix) pageSplit() par.Split { return par.NewSplit(len(a.pages), a.typicalWork()/2) }

// Load sets the right side to (values − mid)/width, and the solution to zero.
func (a *Matrix) Load(values []float64, mid, width float64) {
	a.x[a.size] = 0
	// The reciprocal of a subnormal width would overflow.
	first := 1 / math.Sqrt(width)
	a.Threads.For(par.NewSplit(a.size, int64(a.size)), func(lo, hi int) {
		right, stateOf, last := a.right[lo:hi], a.stateOf, a.States()-1
		for i := range right {
			state := min(lo+i, last)
			if stateOf != nil {
				state = int(stateOf[state])
			}
			right[i] = float32((values[state] - mid) * first * first)
		}
		clear(a.x[lo:hi])
	})
}

// AddTo adds factor times the solution to h, and returns the range of each.
func (a *Matrix) AddTo(h []float64, factor float64) (ofX, ofH mdp.Interval) {
	both := a.Threads.Reduce(par.NewSplit(len(h), int64(len(h))), func(lo, hi int) [2]mdp.Interval {
		leastX, mostX, leastH, mostH := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
		for s := lo; s < hi; s++ {
			row := s
			if a.rowOf != nil {
				row = int(a.rowOf[s])
			}
			x := float64(a.x[row])
			value := h[s] + factor*x
			h[s] = value
			if x < leastX {
				leastX = x
			}
			if x > mostX {
				mostX = x
			}
			if value < leastH {
				leastH = value
			}
			if value > mostH {
				mostH = value
			}
		}
		return [2]mdp.Interval{{Lower: leastX, Upper: mostX}, {Lower: leastH, Upper: mostH}}
	}, func(p, q [2]mdp.Interval) [2]mdp.Interval { return [2]mdp.Interval{join(p[0], q[0]), join(p[1], q[1])} })
	return a.Part.Hull(both[0]), a.Part.Hull(both[1])
}

func join(a, b mdp.Interval) mdp.Interval {
	return mdp.Interval{Lower: min(a.Lower, b.Lower), Upper: max(a.Upper, b.Upper)}
}

// Sweep adds right − level to the solution, which the caller is to scale by step,
// and turns right into the residual of (leak + A) that is then left, less level.
// It returns the range of that. step·(leak + any row's total) is at most 1.
func (a *Matrix) Sweep(step, leak, level float64) mdp.Interval {
	partition.Fill(a.Part, a.right, nil)
	relaxation := &kernel.Relaxation{
		To: a.scratch, From: a.right, Total: a.x, Keep: float32(1 - step*leak), Level: float32(level), Step: float32(step),
	}
	a.right, a.scratch = a.scratch, a.right
	own := a.Threads.Reduce(a.pageSplit(), func(lo, hi int) mdp.Interval {
		extent := mdp.Interval{Lower: math.Inf(1), Upper: math.Inf(-1)}
		for i := lo; i < hi; i++ {
			least, most := relaxation.Run(&a.pages[i].behind)
			extent = join(extent, mdp.Interval{Lower: float64(least), Upper: float64(most)})
		}
		return extent
	}, join)
	return a.Part.Hull(own)
}
