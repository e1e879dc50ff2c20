package linear

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

var plane = []sim.Variable{{Name: "a", Range: mdp.Interval{Upper: 4}}, {Name: "b", Range: mdp.Interval{Lower: 10, Upper: 12}}}

func dense(recipe string, x ...float64) []float64 {
	b := must(buildRecipe(recipe, plane))
	var v Vector
	b.write(x, &v)
	values := make([]float64, b.size)
	for _, e := range v.entries {
		values[e.index] += e.value
	}
	return values
}

func TestFeatureValues(t *testing.T) {
	for recipe, want := range map[string][]float64{
		"variables":          {1, 1, 11},
		"poly:0":             {1},
		"poly:2":             {1, 0.25, 0.5, 0.0625, 0.125, 0.25},
		"near:1":             {1, 0.5, 0.5},
		"levels:3":           {0, 1, 0, 0, 1, 0},
		"tiles:1x2":          {0, 1, 0, 0},
		"poly:0+levels:2":    {1, 0, 1, 0, 1},
		"levels:2*variables": {0, 0, 0, 1, 1, 11, 0, 0, 0, 1, 1, 11},
		// * binds tighter than +.
		"poly:0+poly:0*variables+poly:0": {1, 1, 1, 11, 1},
	} {
		if got := dense(recipe, 1, 11); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", recipe, got, want)
		}
	}
}

// Eight grids of tiles 2 wide tell points a quarter apart, and share no tile beyond 2.
func TestTilesOverlapLessWithDistance(t *testing.T) {
	for quarters := range 10 {
		shared := inner(dense("tiles:8x2", 0.1, 11), dense("tiles:8x2", 0.1+float64(quarters)/4, 11))
		if want := float64(max(8-quarters, 0)); shared != want {
			t.Errorf("%d quarters apart, %v tiles are shared; want %v", quarters, shared, want)
		}
	}
	if !slices.Equal(dense("tiles:8x2", -1e300, 1e300), dense("tiles:8x2", 0, 12)) {
		t.Error("a point outside the box does not get the nearest tiles")
	}
}

func TestBadFeatures(t *testing.T) {
	for recipe, want := range map[string]string{
		"": "unknown features", "poly": "needs a degree", "near:11": "as in near:2", "levels:0": "number of levels",
		"tiles:4": "as in tiles:4x8", "poly:1+": "unknown features", "poly:1/poly:1/poly:1": "needs a degree",
		strings.Repeat("poly:1+", 40): "the limit is",
	} {
		_, err := ParseFeatures(recipe)
		wantError(t, err, want)
	}
	kinds := []string{"k"}
	for _, c := range []struct {
		recipe    string
		variables []sim.Variable
		kinds     []string
		want      string
	}{
		{"tiles:1000x1000", plane, kinds, "more than 1048576 features"},
		{"levels:1000*levels:1000", plane, kinds, "more than 1048576 features"},
		{"tiles:2x2", []sim.Variable{{Name: "free"}}, kinds, `range of the variable "free"`},
		{"auto", nil, kinds, "need state variables"},
		{"auto", plane, nil, "kinds of action"},
		{"auto", slices.Concat(plane, plane), kinds, `two variables are named "a"`},
		{"auto", []sim.Variable{{Name: "x", Range: mdp.Interval{Upper: math.Inf(1)}}}, kinds, "must be finite"},
	} {
		_, err := must(ParseFeatures(c.recipe)).apply(c.variables, c.kinds)
		wantError(t, err, c.want)
	}
}

func TestBadOwnFeatures(t *testing.T) {
	for want, own := range map[string]Own{
		"need a State function": {},
		"has the index 1":       {StateCount: 1, State: func(_ []float64, out *Vector) { out.Add(1, 1) }},
		"feature 0 is NaN":      {StateCount: 1, State: func(_ []float64, out *Vector) { out.Add(0, math.NaN()) }},
		"more than":             {StateCount: math.MaxInt, State: func([]float64, *Vector) {}},
		"has the index -1": {
			StateCount: 1, State: func([]float64, *Vector) {},
			ActionCount: 1, Action: func(_ []float64, _ int, out *Vector) { out.Add(-1, 1) },
		},
	} {
		_, err := Learn(t.Context(), envOf(walk("reward", 1, 0)), Options{Features: OwnFeatures(own), Steps: 10})
		wantError(t, err, want)
	}
}
