package boxsimplex

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

// valueByLP minimises t + bᵀx subject to Mx + c ≤ t and the box.
func valueByLP(t *testing.T, g *Game) float64 {
	rows, n := len(g.M), g.Columns
	lhs, rhs, cost := mat.NewDense(rows+2*n, n+1, nil), make([]float64, rows+2*n), make([]float64, n+1)
	copy(cost, g.B)
	cost[n] = 1
	for i, row := range g.M {
		for _, e := range row {
			lhs.Set(i, e.Column, e.Value)
		}
		lhs.Set(i, n, -1)
		rhs[i] = -g.C[i]
	}
	for j := range n {
		lhs.Set(rows+2*j, j, 1)
		lhs.Set(rows+2*j+1, j, -1)
		rhs[rows+2*j], rhs[rows+2*j+1] = g.Radius, g.Radius
	}
	c, a, b := lp.Convert(cost, lhs, rhs, nil, nil)
	value, _, err := lp.Simplex(c, a, b, 1e-10, nil)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func solved(t *testing.T, g *Game, opt Options) *Solution {
	t.Helper()
	s, err := g.Solve(t.Context(), opt)
	if err != nil {
		t.Fatal(err)
	}
	if lower, upper, err := g.Bounds(s.X, s.Y); err != nil || lower != s.Lower || upper != s.Upper {
		t.Errorf("the points secure %v and %v (error %v), but the solution says %v and %v", lower, upper, err, s.Lower, s.Upper)
	}
	return s
}

func TestSolutionsEncloseTheValueOfTheLP(t *testing.T) {
	for seed := range uint64(3) {
		game := randomGame(8, 4, seed)
		fit, err := Regression(game.M, game.C, 4, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range []*Game{game, fit} {
			value := valueByLP(t, g)
			for _, opt := range []Options{{Tolerance: 0.01, Seed: seed}, {Tolerance: 0.1, Seed: seed, Theorem: true}} {
				s := solved(t, g, opt)
				if !s.Converged || s.Gap() > opt.Tolerance || value < s.Lower-1e-9 || value > s.Upper+1e-9 {
					t.Errorf("%+v: the value is %v, but the bounds are %v and %v", opt, value, s.Lower, s.Upper)
				}
			}
		}
	}
}

func TestADenseGameIsSolvedFromFewerEntriesThanItHas(t *testing.T) {
	// Row i pays the mean of x, or its negative plus 1/2: the value is 1/4.
	const rows, columns = 400, 2000
	g := &Game{M: make([][]Entry, rows), C: make([]float64, rows), Columns: columns, Radius: 1}
	for i := range g.M {
		g.C[i] = float64(i%2) / 2
		for j := range columns {
			g.M[i] = append(g.M[i], Entry{j, float64(1-2*(i%2)) / columns})
		}
	}
	s := solved(t, g, Options{Tolerance: 0.05})
	if !s.Converged || s.Lower > 0.25+1e-12 || s.Upper < 0.25-1e-12 || 2*s.Steps > rows*columns/2 {
		t.Errorf("the bounds are %v and %v after %d steps", s.Lower, s.Upper, s.Steps)
	}
}

func TestDegenerateGames(t *testing.T) {
	for name, c := range map[string]struct {
		game  Game
		value float64
	}{
		"all zero":      {Game{M: make([][]Entry, 2), Columns: 1, Radius: 1}, 0},
		"only offsets":  {Game{M: make([][]Entry, 3), C: []float64{1, 3, 2}, Columns: 1, Radius: 1}, 3},
		"only b":        {Game{M: make([][]Entry, 1), B: []float64{1, -2}, Columns: 2, Radius: 2}, -6},
		"split entries": {Game{M: [][]Entry{{{0, 2}, {0, 0}, {0, -1}}}, Columns: 1, Radius: 1}, -1},
	} {
		for _, theorem := range []bool{false, true} {
			if s := solved(t, &c.game, Options{Tolerance: 0.2, Theorem: theorem}); !s.Converged || s.Lower > c.value+1e-12 || s.Upper < c.value-1e-12 {
				t.Errorf("%s: %+v does not close on %v", name, s, c.value)
			}
		}
	}
}

func TestSolveStopsAndRepeats(t *testing.T) {
	g, opt := randomGame(8, 4, 1), Options{Tolerance: 1e-9, Steps: 5000, Seed: 7}
	first := solved(t, g, opt)
	if first.Converged || first.Steps != opt.Steps || !reflect.DeepEqual(first, solved(t, g, opt)) {
		t.Errorf("the run is not cut short, or not repeated: %+v", first)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if s, err := g.Solve(ended, opt); err != nil || s.Steps != 0 || s.Converged {
		t.Errorf("a cancelled run gives %+v and the error %v", s, err)
	}
	opt.Theorem = true
	if _, err := g.Solve(t.Context(), opt); !errors.Is(err, ErrTooManySteps) {
		t.Errorf("an endless run gives the error %v", err)
	}
}

func TestBadGamesAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Game){
		"no rows":    func(g *Game) { g.M = nil },
		"no columns": func(g *Game) { g.Columns = 0 },
		"radius":     func(g *Game) { g.Radius = math.NaN() },
		"short b":    func(g *Game) { g.B = g.B[1:] },
		"short c":    func(g *Game) { g.C = g.C[1:] },
		"column":     func(g *Game) { g.M[1][0].Column = 2 },
		"entry":      func(g *Game) { g.M[1][0].Value = math.Inf(1) },
		"offset":     func(g *Game) { g.C[0] = math.NaN() },
	} {
		g := randomGame(3, 2, 1)
		spoil(g)
		if _, err := g.Solve(t.Context(), Options{}); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	g := randomGame(2, 1, 1)
	for _, point := range [][2][]float64{{{2}, {1, 0}}, {{0}, {1, 1}}, {{0}, {2, -1}}, {{0}, {1}}} {
		if _, _, err := g.Bounds(point[0], point[1]); err == nil {
			t.Errorf("the point %v is accepted", point)
		}
	}
	if _, err := Regression(g.M, []float64{1}, 1, 1); err == nil {
		t.Error("a missing target is accepted")
	}
}
