// Package boxsimplex solves box-simplex games by stochastic mirror descent:
//
//	min over x in [−R,R]ⁿ   max over distributions y on m rows   yᵀ(Mx + c) + bᵀx.
//
// A step reads three entries of the game and takes time in log m + log n, so the
// number of entries read may be far below the number that M has. [Game] holds an
// explicit matrix, and its answers come with their duality gap. [Regression]
// makes the game of an ℓ∞ fit. [Descend] runs the same loop on a game that can
// only be sampled, such as a Markov decision process behind a simulator.
package boxsimplex

import (
	"errors"
	"fmt"
	"math"
)

// A Game is min over x in [−Radius,Radius]ⁿ of max_i (Mx + C)_i + Bᵀx.
type Game struct {
	// M holds the rows of the matrix, which has n = Columns columns.
	M       [][]Entry
	Columns int
	// B has a number for each column and C one for each row. Nil stands for zeros.
	B, C   []float64
	Radius float64
}

// Dense returns the entries of a matrix that are not zero, for [Game] and [Regression].
func Dense(matrix [][]float64) [][]Entry {
	rows := make([][]Entry, len(matrix))
	for i, row := range matrix {
		for j, value := range row {
			if value != 0 {
				rows[i] = append(rows[i], Entry{j, value})
			}
		}
	}
	return rows
}

// Regression returns the game whose value is the least ‖Ax − target‖∞ over x in
// [−radius,radius]^columns. In its [Solution], Upper is the largest residual of X,
// and no point of the box has one below Lower.
func Regression(a [][]Entry, target []float64, columns int, radius float64) (*Game, error) {
	fit := Game{M: a, C: target, Columns: columns, Radius: radius}
	if len(target) != len(a) {
		return nil, fmt.Errorf("there are %d rows and %d targets; give one target for each row", len(a), len(target))
	}
	if err := fit.check(); err != nil {
		return nil, err
	}
	g := &Game{M: make([][]Entry, 2*len(a)), C: make([]float64, 2*len(a)), Columns: columns, Radius: radius}
	for i, row := range a {
		negated := make([]Entry, len(row))
		for k, e := range row {
			negated[k] = Entry{e.Column, -e.Value}
		}
		g.M[i], g.C[i] = row, -target[i]
		g.M[len(a)+i], g.C[len(a)+i] = negated, target[i]
	}
	return g, nil
}

const (
	// MaxColumns is the most columns that a [Game] can have.
	MaxColumns = 1 << 26
	// Numbers within these sizes can be multiplied and squared without overflow.
	largestNumber, leastRadius = 1e50, 1e-50
)

func (g *Game) check() error {
	switch {
	case len(g.M) == 0:
		return errors.New("the game has no rows; it needs at least one")
	case g.Columns < 1 || g.Columns > MaxColumns:
		return fmt.Errorf("the game has %d columns; it must have from 1 to %d", g.Columns, MaxColumns)
	case !(g.Radius >= leastRadius && g.Radius <= largestNumber):
		return fmt.Errorf("the radius is %v; it must be from %v to %v", g.Radius, leastRadius, largestNumber)
	case g.B != nil && len(g.B) != g.Columns:
		return fmt.Errorf("the vector B has %d numbers; give one for each of the %d columns", len(g.B), g.Columns)
	case g.C != nil && len(g.C) != len(g.M):
		return fmt.Errorf("the vector C has %d numbers; give one for each of the %d rows", len(g.C), len(g.M))
	}
	for j, value := range g.B {
		if !usable(value) {
			return unusable("column", j, value)
		}
	}
	for i, row := range g.M {
		if !usable(g.offset(i)) {
			return unusable("row", i, g.offset(i))
		}
		for _, e := range row {
			if e.Column < 0 || e.Column >= g.Columns {
				return fmt.Errorf("row %d has an entry in column %d; columns run from 0 to %d", i, e.Column, g.Columns-1)
			}
			if !usable(e.Value) {
				return unusable("row", i, e.Value)
			}
		}
	}
	return nil
}

func usable(value float64) bool { return math.Abs(value) <= largestNumber }

func unusable(kind string, index int, value float64) error {
	return fmt.Errorf("%s %d has the number %v; it must be at most %v in size", kind, index, value, largestNumber)
}

func (g *Game) offset(row int) float64 {
	if g.C == nil {
		return 0
	}
	return g.C[row]
}

// Bounds returns what x and y each secure against the best reply. The game's
// value lies between the two, up to rounding, and their difference is the
// duality gap. It reads the whole matrix once.
func (g *Game) Bounds(x, y []float64) (lower, upper float64, err error) {
	if err := g.check(); err != nil {
		return 0, 0, err
	}
	if len(x) != g.Columns || len(y) != len(g.M) {
		return 0, 0, fmt.Errorf("x and y have %d and %d numbers; the game needs %d and %d", len(x), len(y), g.Columns, len(g.M))
	}
	for j, value := range x {
		if !(math.Abs(value) <= g.Radius) {
			return 0, 0, fmt.Errorf("x[%d] is %v, outside the box of radius %v", j, value, g.Radius)
		}
	}
	total := 0.0
	for i, p := range y {
		if total += p; !(p >= 0) {
			return 0, 0, fmt.Errorf("y[%d] is %v; it must be a probability", i, p)
		}
	}
	if math.Abs(total-1) > 1e-9 {
		return 0, 0, fmt.Errorf("y adds up to %v; it must add up to 1", total)
	}
	lower, upper = g.bounds(x, y)
	return lower, upper, nil
}

// bounds returns cᵀy − R‖Mᵀy + b‖₁ and max_i (Mx + c)_i + bᵀx.
func (g *Game) bounds(x, y []float64) (lower, upper float64) {
	gradient := make([]float64, g.Columns)
	copy(gradient, g.B)
	upper = math.Inf(-1)
	for i, row := range g.M {
		payoff := g.offset(i)
		lower += y[i] * payoff
		for _, e := range row {
			payoff += e.Value * x[e.Column]
			gradient[e.Column] += y[i] * e.Value
		}
		upper = max(upper, payoff)
	}
	for j, value := range g.B {
		upper += value * x[j]
	}
	for _, slope := range gradient {
		lower -= g.Radius * math.Abs(slope)
	}
	return lower, upper
}
