package linalg

// Iterative refinement on solves in single precision, each of which gains a few
// digits at a small part of the cost of double precision.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/sliced"
	"github.com/longrun-mdp/longrun/mdp"
)

// One correction takes at most roughLimit products. On a graph as flat as a grid, a
// factorisation costs less than flatLimit of them.
const roughLimit, flatLimit = 1000, 400

// A rough solver is for a Matrix or for its transpose, whatever the leaks.
type rough struct {
	a      *Matrix
	sliced *sliced.Matrix
	// surplus is what each diagonal entry has over its row, apart from the leak.
	surplus, leak []float64
	transposed    bool
	flat          bool
	// products counts those so far.
	products int
}

// newRough returns nil if the matrix does not suit.
func newRough(ctx context.Context, a *Matrix, transposed bool) *rough {
	n, rows := a.Size(), a.Graph().Rows
	rows.Weight = a.Rate
	levels, err := graph.FindLevels(ctx, rows, 0)
	if err != nil || !sliced.Suits(levels) || n > sliced.MaxStates || len(a.Rate) == 0 {
		return nil
	}
	r := &rough{a: a, transposed: transposed, surplus: make([]float64, n), leak: make([]float64, n), flat: levels.IsFlat()}
	if transposed {
		for s := range r.surplus {
			r.surplus[s] += a.Leaving(s)
			a.scatter(r.surplus, -1, a.Start[s], a.Start[s+1])
		}
		rows = transpose(rows)
	}
	r.sliced = sliced.New(sliced.Source{Rows: rows, Rates: true, Scale: 1 / slices.Max(a.Rate), Threads: a.Threads}, levels)
	r.sliced.Pack(make([]int32, n))
	return r
}

// transpose reverses the edges of a chain.
func transpose(rows *mdp.Rows) *mdp.Rows {
	start := make([]int64, len(rows.RowStart)+1)
	for _, t := range rows.Next {
		start[t+2]++
	}
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	next, weight := make([]int32, len(rows.Next)), make([]float64, len(rows.Next))
	for s := range rows.States() {
		for k := rows.RowStart[s]; k < rows.RowStart[s+1]; k++ {
			at := &start[rows.Next[k]+1]
			next[*at], weight[*at] = int32(s), rows.Weight[k]
			*at++
		}
	}
	return &mdp.Rows{StateStart: rows.StateStart, RowStart: start[:len(start)-1], Next: next, Weight: weight}
}

// correct adds to x a solution for a residual of the given size, and tells whether it found one.
func (r *rough) correct(ctx context.Context, x, residual []float64, size, want float64, limit int) bool {
	scale := r.sliced.Scale
	for s, surplus := range r.surplus {
		r.leak[s] = scale * (surplus + r.a.leak(s))
	}
	r.sliced.Load(residual, 0, size)
	want = max(want, 1e-3)
	enough := func(reached float64, _ int) bool { return reached <= want }
	_, reached, products := r.sliced.Solve(ctx, sliced.Equation{Leak: r.leak, Transposed: r.transposed, Enough: enough, Limit: limit})
	if r.products += products; !(reached < 0.5) {
		return false
	}
	r.sliced.AddTo(x, size*scale)
	return true
}

// Balance improves x until it solves Aᵀ x = source, and tells whether it does, but for a
// share of the source or else of the total flow. Without a leak, A must have one closed class
// and the source be zero. That singular system converges far sooner than one with a leaking state.
func Balance(ctx context.Context, a *Matrix, source, x []float64, share float64) bool {
	solver, r := newRough(ctx, a, true), make([]float64, len(x))
	for before, setbacks := math.Inf(1), 0; solver != nil && ctx.Err() == nil; {
		a.MulTransposed(r, x)
		var left, largest, flow, given float64
		for s := range r {
			r[s] = source[s] - r[s]
			size := math.Abs(r[s])
			if left, flow, given = left+size, flow+x[s]*a.diagonal(s), given+source[s]; size > largest {
				largest = size
			}
		}
		target := max(share*cmp.Or(given, flow), 0x1p-48*flow)
		if left <= target {
			return flow > 0
		}
		if !(left < before/4) {
			setbacks++
		}
		limit := roughLimit
		if solver.flat {
			limit = flatLimit - solver.products
		}
		if before = min(before, left); setbacks > 2 || limit <= 0 || !solver.correct(ctx, x, r, largest, target/left/4, limit) {
			break
		}
	}
	return false
}
