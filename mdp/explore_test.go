package mdp

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"testing"
)

type cell struct{ x, y int }

func torus(side int) Description[cell] {
	return Description[cell]{Actions: func(c cell, out *Choices[cell]) {
		east, north := cell{(c.x + 1) % side, c.y}, cell{c.x, (c.y + 1) % side}
		west, south := cell{(c.x + side - 1) % side, c.y}, cell{c.x, (c.y + side - 1) % side}
		out.Action("on", float64(c.x)).To(east, 0.5).To(north, 0.25).To(c, 0.25)
		out.Action("back").To(west, 0.5, float64(c.y)).To(south, 0.25).To(c, 0.25)
	}}
}

var endless = Description[int]{Actions: func(n int, out *Choices[int]) { out.Action("").To(n+1, 1) }}

func TestExploreAgreesWithExpand(t *testing.T) {
	const side = 200
	d := torus(side)
	d.Start = cell{3, 4}
	d.Variables = []Property[cell, int]{{"y", func(c cell) int { return c.y }}}
	d.Labels = []Property[cell, bool]{{"diagonal", func(c cell) bool { return c.x == c.y }}}
	m, states, err := Explore(t.Context(), d, side*side)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "sizes", []int{len(states), m.States(), m.Transitions()}, []int{side * side, side * side, 6 * side * side})
	wantEqual(t, "start", states[m.Start[0].State], d.Start)
	var out Choices[cell]
	for s, c := range states {
		if err := d.Expand(c, &out); err != nil {
			t.Fatal(err)
		}
		for a, choice := range out.All() {
			next, weight := m.Row(m.Choice(s, a))
			for k, o := range choice.Outcomes {
				if states[next[k]] != o.Next || weight[k] != o.Weight || m.ActionName(s, a) != choice.Action {
					t.Fatalf("%v, action %d: outcome %d is not %v", c, a, k, o)
				}
			}
		}
		if r := m.Expected(0); r[2*s] != float64(c.x) || r[2*s+1] != float64(c.y)/2 {
			t.Fatalf("%v earns %v", c, r[2*s:2*s+2])
		}
		if int(m.Variables[0].Values[s]) != c.y || m.Labels[0].Holds[s] != (c.x == c.y) {
			t.Fatalf("%v has the wrong variable or label", c)
		}
	}
}

func TestExploreNumbersUnnamedActions(t *testing.T) {
	for name, want := range map[string][]string{"": nil, "stay": {"0", "stay"}} {
		m, _, err := Explore(t.Context(), Description[int]{Actions: func(n int, out *Choices[int]) {
			out.Action("").To(n, 1).To(n+1, 0)
			out.Action(name).To(n, 1)
		}}, 1)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "names", m.ActionNames, want)
	}
}

func TestEarlierChoiceStaysValidAsMoreAreAdded(t *testing.T) {
	var out Choices[int]
	first := out.Action("first")
	for range 100 {
		out.Action("")
	}
	first.To(7, 1)
	wantEqual(t, "outcomes", out.All()[0].Outcomes, []Outcome[int]{{Next: 7, Weight: 1}})
}

func TestExploreStopsAnEndlessModel(t *testing.T) {
	_, _, err := Explore(t.Context(), endless, 1000)
	wantError(t, err, "more than 1000 states")
	wantEqual(t, "ErrTooLarge at the limit", errors.Is(err, ErrTooLarge), true)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = Explore(ctx, endless, math.MaxInt)
	wantEqual(t, "error", err, context.Canceled)

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(32 << 20))
	_, _, err = Explore(t.Context(), endless, math.MaxInt)
	wantError(t, err, "memory is running out")
	wantEqual(t, "ErrTooLarge without memory", errors.Is(err, ErrTooLarge), true)
}

func TestExploreReportsFaults(t *testing.T) {
	leadsTo := func(next any) func(any, *Choices[any]) {
		return func(_ any, out *Choices[any]) { out.Action("go").To(next, 1) }
	}
	twice := func(s any, out *Choices[any]) {
		out.Action("go").To(s, 1)
		out.Action("go").To(s, 1)
	}
	for want, d := range map[string]Description[any]{
		"no Actions function":                         {},
		`state "{x:1 y:2}": it has no actions`:        {Start: cell{1, 2}, Actions: func(any, *Choices[any]) {}},
		`state "7", action "go": the action is given`: {Start: 7, Actions: twice},
		`the state NaN holds a NaN`:                   {Start: 7, Actions: leadsTo(math.NaN())},
		`the state [2] cannot be compared`:            {Start: 7, Actions: leadsTo([]int{2})},
		"the state [1] cannot be compared":            {Start: []int{1}, Actions: leadsTo(1)},
		`state name "same" is used twice`:             {Actions: leadsTo(1), Name: func(any) string { return "same" }},
		`variable "v" has no function`:                {Actions: leadsTo(1), Variables: []Property[any, int]{{Name: "v"}}},
		`label "l" has no function`:                   {Actions: leadsTo(1), Labels: []Property[any, bool]{{Name: "l"}}},
	} {
		_, _, err := Explore(t.Context(), d, 10)
		wantError(t, err, want)
	}
	_, _, err := Explore(t.Context(), endless, 0)
	wantError(t, err, "state limit is 0")
}

func TestExpandDoesNotAllocate(t *testing.T) {
	d := torus(10)
	var out Choices[cell]
	allocations := testing.AllocsPerRun(100, func() {
		if err := d.Expand(cell{1, 2}, &out); err != nil {
			t.Fatal(err)
		}
	})
	wantEqual(t, "allocations", allocations, 0)
}

func BenchmarkExplore(b *testing.B) {
	transitions := 0
	for b.Loop() {
		m, _, err := Explore(b.Context(), torus(1000), MaxStates)
		if err != nil {
			b.Fatal(err)
		}
		transitions += m.Transitions()
	}
	b.ReportMetric(float64(transitions)/b.Elapsed().Seconds(), "transitions/s")
}
