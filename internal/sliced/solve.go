package sliced

// BiCGSTAB on an incomplete factorisation. Rows go by breadth-first level, so the
// eight of a slice seldom depend on each other, and one substitution still carries
// news across the whole model. Each thread takes its own run of levels.
//
// Divided by the pivots, the matrix is D − U − L − R: the diagonal, the entries
// ahead, those behind, and those that cross blocks or ranks or stay within a slice. The
// preconditioner is (I − L)(I − U). With t = (I − U)⁻¹p,
//
//	(I − L)⁻¹ (D − U − L − R) t = t − (I − L)⁻¹ ((2 − D) t − p + R t),
//
// so a preconditioned product reads each entry once (Eisenstat's trick).
//
// Without leaks, constants are nearly in the null space. The residual is then only
// reduced to a constant, the level, which the solution carries in an extra entry.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/internal/krylov"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/internal/partition"
	"github.com/longrun-mdp/longrun/mdp"
)

// MaxStates leaves room for rows to point into two vectors.
const MaxStates = math.MaxInt32/2 - 2*lanes

// Suits reports whether a graph is wide enough for [Matrix.Solve]. Along a line,
// the rows of a slice would all wait for each other.
func Suits(levels *graph.Levels) bool { return len(levels.States) >= 12*len(levels.Ends) }

type solver struct {
	// By row: the inverse of the pivot, and 2 − D.
	inverse, excess []float32
	// constant is the preconditioned vector of ones, and best the best solution so far.
	constant, best []float32
	constantSquare float64
	// firstLevel is what was taken out of the right side.
	firstLevel float64
	groups     *Groups
	bicgstab   krylov.BiCGSTAB[float32]
}

// arrange orders the rows, and returns the end of each block.
func (a *Matrix) arrange(levels *graph.Levels) (ends []int) {
	// More blocks use more cores, but each cut weakens the preconditioner.
	blocks := 1
	for work := a.typicalWork(); 40_000*int64(blocks*blocks*blocks*blocks) < work; {
		blocks *= 2
	}
	a.stateOf, a.rowOf = slices.Clone(levels.States), make([]int32, a.Part.Length(a.States()))
	for ghost := a.States(); ghost < len(a.rowOf); ghost++ {
		a.rowOf[ghost] = int32(ghost)
	}
	slices.Reverse(a.stateOf)
	for row, s := range a.stateOf {
		a.rowOf[s] = int32(row)
	}
	for b := 1; b <= blocks; b++ {
		ends = append(ends, a.size/lanes*b/blocks*lanes)
	}
	return ends
}

// An Equation is (Shift + Leak + A) x = right − level.
type Equation struct {
	Shift float64
	// Leak is by state, and may be negative. Unless it is nil, the level is zero.
	Leak []float64
	// Transposed says that the columns, not the rows, are dominated by the diagonal.
	Transposed bool
	// Groups may be nil, and must be if there is a Leak.
	Groups *Groups
	// Enough and Limit are as in [krylov.BiCGSTAB.Solve].
	Enough func(reached float64, products int) bool
	Limit  int
}

// Solve finds a solution and a level. If it falls short, it leaves the best that it saw.
func (a *Matrix) Solve(ctx context.Context, e Equation) (level, reached float64, products int) {
	t, _ := a.halves()
	clear(a.scratch[len(t):a.withGhosts()])
	a.eachBlock(func(_ []page, lo, hi int) kernel.Sums {
		clear(t[lo:hi])
		return kernel.Sums{}
	})
	a.eachBlock(func(pages []page, lo, hi int) kernel.Sums {
		a.factor(pages, lo, hi, &e)
		if _, onward := a.halves(); e.Groups != nil {
			for row := lo; row < hi; row++ {
				e.Groups.staying[row] = 1 - onward[row]
			}
		}
		return a.precondition(pages, a.right, kernel.Substitution{A: a.right, Alpha: 1})
	})
	if a.constantSquare = 0; e.Leak == nil {
		sums := a.eachBlock(func(pages []page, _, _ int) kernel.Sums {
			return a.precondition(pages, a.constant, kernel.Substitution{A: t, Constant: 1})
		})
		sums = a.Part.Sums(sums)
		a.constantSquare, level = sums.Square, sums.Product/sums.Square
		a.removeConstant(a.right, a.right, level)
	}
	if a.groups = e.Groups; a.groups != nil {
		a.sumGroups(a.groups.ones, a.constant)
	}
	a.firstLevel = level
	// The residual does not fall steadily, and rounding may keep it from ever coming back.
	best, bestAt := 1.0, 0
	a.bicgstab.Threads, a.bicgstab.Part = a.Threads, a.Part
	reached, products = a.bicgstab.Solve(ctx, a.product, a.x, a.right, func(reached float64, products int) bool {
		if e.Enough(reached, products) {
			return true
		}
		if reached < best/2 {
			best, bestAt = reached, products
			a.copyTo(a.best, a.x)
		}
		return reached > 1e5*best || products > 2*bestAt+e.Limit/2
	}, e.Limit)
	if bestAt > 0 && !(reached < 2*best) {
		reached, a.x, a.best = best, a.best, a.x
	}
	if size := a.copyTo(a.x, a.x); !(size.Square <= math.MaxFloat64) {
		reached = math.Inf(1)
	}
	return level + float64(a.x[a.size]), reached, products
}

// copyTo also returns the vector's sums.
func (a *Matrix) copyTo(to, from []float32) kernel.Sums {
	same := &kernel.Blend[float32]{A: from, B: from, C: from}
	return a.bicgstab.Each(len(from), func(lo, hi int) kernel.Sums { return same.Store(to, from, lo, hi) })
}

// factor sets the pivots of a block, and divides the right side by them, given that t is zero.
func (a *Matrix) factor(pages []page, lo, hi int, e *Equation) {
	t, onward := a.halves()
	pivoting := kernel.Pivoting{
		Inverse: a.inverse, Excess: a.excess, Onward: onward, Right: a.right, Leak: t, X: a.scratch, Shift: float32(e.Shift), Share: 0.7,
	}
	if e.Transposed {
		pivoting.Share = 0
	}
	if e.Leak != nil {
		pivoting.Leak = a.excess
		for row := lo; row < hi; row++ {
			a.excess[row] = float32(e.Leak[a.state(row)])
		}
	}
	for i := range pages {
		pivoting.Run(&pages[i].ahead, &pages[i].behind)
	}
}

// precondition substitutes forward in a block, given that t is zero. It returns
// the sums of the result with the right side.
func (a *Matrix) precondition(pages []page, out []float32, u kernel.Substitution) kernel.Sums {
	t, y := a.halves()
	u.Out, u.B, u.Weight, u.Scale, u.X = y, t, t, a.inverse, a.scratch
	for i := range pages {
		u.Run(&pages[i].behind)
	}
	return (&kernel.Blend[float32]{A: y, B: y, C: y}).Store(out, a.right, int(pages[0].blockFirst), int(pages[0].blockEnd))
}

// halves returns the results of the backward and the forward substitution.
// Between them lie the ghosts of the first.
func (a *Matrix) halves() (t, y []float32) { return a.scratch[:len(a.x)], a.scratch[a.withGhosts():] }

func (a *Matrix) product(out, p []float32) ([]float32, kernel.Sums) {
	t, y := a.halves()
	given := p
	if a.groups != nil {
		a.solveGroups(given)
		p = a.groups.lifted
	}
	a.eachBlock(func(pages []page, _, _ int) kernel.Sums {
		backward := kernel.Substitution{Out: t, A: p, Alpha: 1, B: p, Weight: p, Scale: a.inverse, X: t, Backward: true}
		for i := len(pages) - 1; i >= 0; i-- {
			if a.groups != nil {
				a.groups.lift(given, &pages[i].ahead)
			}
			backward.Run(&pages[i].ahead)
		}
		return kernel.Sums{}
	})
	partition.Fill(a.Part, a.scratch, a.rowOf)
	other := a.constant
	if a.constantSquare == 0 {
		other = p
	}
	sums := a.eachBlock(func(pages []page, _, _ int) (sums kernel.Sums) {
		forward := kernel.Substitution{Out: y, A: p, Alpha: -1, B: t, Weight: a.excess, Beta: 1, Scale: a.inverse, X: a.scratch}
		difference := kernel.Blend[float32]{A: t, B: y, C: t, Beta: -1}
		for i := range pages {
			rows := &pages[i].behind
			forward.Run(rows)
			sums = sums.Plus(difference.Store(out, other, rows.First, rows.End()))
		}
		return sums
	})
	sums = a.Part.Sums(sums)
	if t[a.size] = 0; a.constantSquare == 0 {
		return t, sums
	}
	level := sums.Product / a.constantSquare
	t[a.size] = float32(-level)
	return t, a.removeConstant(out, given, level)
}

// removeConstant takes a level out of a preconditioned residual, and returns the
// sums of what is left with another vector.
func (a *Matrix) removeConstant(residual, other []float32, level float64) kernel.Sums {
	rest := &kernel.Blend[float32]{A: residual, B: a.constant, C: residual, Beta: float32(-level)}
	return a.Part.Sums(a.eachBlock(func(_ []page, lo, hi int) kernel.Sums { return rest.Store(residual, other, lo, hi) }))
}

func (a *Matrix) eachBlock(do func(pages []page, lo, hi int) kernel.Sums) kernel.Sums {
	return a.Threads.Reduce(par.Singly(len(a.blocks)-1), func(b, _ int) kernel.Sums {
		if pages := a.pages[a.blocks[b]:a.blocks[b+1]]; len(pages) > 0 {
			return do(pages, int(pages[0].blockFirst), int(pages[0].blockEnd))
		}
		return kernel.Sums{}
	}, kernel.Sums.Plus)
}

// Remainder is for a solve's Enough. It returns the level so far, and about the
// range of the residual.
func (a *Matrix) Remainder() (level float64, residual mdp.Interval) {
	residual = a.Threads.Reduce(par.NewSplit(a.size, int64(a.size)), func(lo, hi int) mdp.Interval {
		var least, most float32
		inverse := a.inverse[lo:hi]
		for i, r := range a.right[lo:hi] {
			if r < least*inverse[i] {
				least = r / inverse[i]
			} else if r > most*inverse[i] {
				most = r / inverse[i]
			}
		}
		return mdp.Interval{Lower: float64(least), Upper: float64(most)}
	}, join)
	return a.firstLevel + float64(a.x[a.size]), a.Part.Hull(residual)
}
