package models

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

type set = map[string]float64

// small has parameters that make each family quick to build.
var small = map[string]set{
	"access":      nil,
	"crisscross":  {"cap": 4},
	"dense":       {"n": 90, "actions": 30},
	"forest":      {"n": 50},
	"fourqueue":   {"outer": 3, "inner": 2},
	"garnet":      {"n": 500, "actions": 3, "branching": 150},
	"hard":        nil,
	"islands":     {"count": 500, "size": 80},
	"lostsales":   {"lead": 3, "position": 9, "max_order": 20},
	"maintenance": {"parts": 3, "levels": 4},
	"maze":        {"side": 100},
	"riverswim":   nil,
	"seasonal":    {"periods": 3, "cap": 7, "max_order": 4},
	"service":     {"cap": 20},
	"tandem":      {"cap": 5},
}

func mustBuild(t *testing.T, name string, parameters set) *mdp.Model {
	t.Helper()
	m, err := Build(t.Context(), name, parameters)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func with(parameters set, name string, value float64) set {
	changed := set{name: value}
	for other, value := range parameters {
		if other != name {
			changed[other] = value
		}
	}
	return changed
}

func TestSizesFollowFromTheDefinitions(t *testing.T) {
	want := map[string][2]int{
		"access":      {11 * 4, 11*4 + 10*4},
		"crisscross":  {5 * 5 * 5, 5*5*5 + 4*4*5},
		"dense":       {90, 90 * 30},
		"forest":      {50, 50 * 2},
		"fourqueue":   {4 * 3 * 3 * 4, 4 * 3 * 3 * 4 * 4},
		"garnet":      {500, 500 * 3},
		"hard":        {4 + 2*4*3, 3 * 4 * 3},
		"islands":     {500 * 80, 500*80*2 + 499},
		"lostsales":   {12 * 11 * 10 / 6, 13 * 12 * 11 * 10 / 24},
		"maintenance": {4 * 4 * 4, 4 * 4 * 4 * 8},
		"maze":        {100 * 100, 100 * 100 * 4},
		"riverswim":   {6, 6 * 2},
		"seasonal":    {3 * 8, 3 * (8 + 6 + 4)},
		"service":     {21, 21 * 8},
		"tandem":      {6 * 6, 6 * 6 * 4},
	}
	for _, f := range All() {
		m := mustBuild(t, f.Name, small[f.Name])
		if got := [2]int{m.States(), m.Choices()}; got != want[f.Name] {
			t.Errorf("%s has %v states and choices, want %v", f.Name, got, want[f.Name])
		}
		checkRows(t, f.Name, m)
	}
}

func checkRows(t *testing.T, name string, m *mdp.Model) {
	t.Helper()
	for c := range m.Choices() {
		next, weight := m.Row(c)
		sum := 0.0
		for k, w := range weight {
			if sum += w; k > 0 && next[k-1] >= next[k] {
				t.Fatalf("%s: choice %d has successors %v", name, c, next)
			}
		}
		if math.Abs(sum-1) > 1e-12 {
			t.Fatalf("%s: choice %d sums to %v", name, c, sum)
		}
	}
}

func TestEndsOfTheRangesGiveModels(t *testing.T) {
	for _, f := range All() {
		for _, p := range f.Parameters {
			ends := []float64{p.Min}
			if !p.Integer && p.Name != "wear" {
				ends = append(ends, p.Max)
			}
			for _, value := range ends {
				checkRows(t, f.Name+" "+p.Name, mustBuild(t, f.Name, with(small[f.Name], p.Name, value)))
			}
		}
	}
}

func TestOneSeedGivesOneModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range []string{"dense", "garnet", "islands", "maze"} {
		runtime.GOMAXPROCS(1)
		alone := mustBuild(t, name, small[name])
		runtime.GOMAXPROCS(4)
		if !reflect.DeepEqual(alone, mustBuild(t, name, small[name])) {
			t.Errorf("%s depends on the number of threads", name)
		}
		if slices.Equal(alone.Expected(0), mustBuild(t, name, with(small[name], "seed", 2)).Expected(0)) {
			t.Errorf("%s does not depend on the seed", name)
		}
	}
}

func TestGarnetDrawsUniformly(t *testing.T) {
	const n = 20_000
	m := mustBuild(t, "garnet", set{"n": n, "actions": 1, "branching": 2})
	var reward, neighbours, squares, next float64
	for s, r := range m.Expected(0) {
		reward += r / n
		neighbours += r * m.Expected(0)[(s+1)%n] / n
	}
	for k, w := range m.Weight {
		squares += w * w / n
		next += w * float64(m.Next[k]) / n / n
	}
	for what, c := range map[string][2]float64{
		"reward": {reward, 0.5}, "product of neighbouring rewards": {neighbours, 0.25},
		"sum of squared weights": {squares, 2.0 / 3}, "successor": {next, 0.5},
	} {
		if math.Abs(c[0]-c[1]) > 0.01 {
			t.Errorf("the mean %s is %v, want about %v", what, c[0], c[1])
		}
	}
}

func TestPipelinesAreNumberedInOrder(t *testing.T) {
	const position, maxOrder = 7, 3
	p, box := newPipelines(3, position, maxOrder), grid{{"", position + 1}, {"", maxOrder + 1}, {"", maxOrder + 1}}
	state, x, located := 0, make([]int, 3), make([]int, 3)
	for point := range int(box.size()) {
		if box.locate(point, x); x[0]+x[1]+x[2] > position {
			continue
		}
		if p.locate(state, located); p.at(x) != state || !slices.Equal(located, x) {
			t.Fatalf("%v is number %d, and number %d is %v", x, p.at(x), state, located)
		}
		state++
	}
	if p.size() != float64(state) {
		t.Errorf("the size is %v, want %d", p.size(), state)
	}
}

func TestBuildExplainsBadRequests(t *testing.T) {
	for _, c := range []struct {
		name       string
		parameters set
		want       string
	}{
		{"tandam", nil, "choose one of: access, crisscross"},
		{"", nil, "no built-in family"},
		{"tandem", set{"size": 3}, `tandem: there is no parameter "size"; choose among: cap, load`},
		{"tandem", set{"cap": 2.5}, "cap is 2.5; it must be a whole number from 1"},
		{"forest", set{"fire": math.NaN()}, "fire is NaN; it must be a number from 0 to 1"},
		{"maintenance", set{"wear": 0.5}, "make wear less than 0.181818"},
	} {
		if _, err := Build(t.Context(), c.name, c.parameters); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: got error %v, want %q", c.name, c.parameters, err, c.want)
		}
	}
}

func TestHugeModelsAreRefused(t *testing.T) {
	for name, parameters := range map[string]set{
		"dense":       {"n": 1e7},
		"fourqueue":   {"outer": 1e9, "inner": 1e9},
		"hard":        {"n": 1e9, "actions": 1e9},
		"lostsales":   {"lead": 32, "position": 10_000, "max_order": 1000},
		"maintenance": {"parts": 14, "levels": 1e9},
	} {
		if _, err := Build(t.Context(), name, parameters); !errors.Is(err, mdp.ErrTooLarge) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestBuildStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Build(ctx, "forest", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
}

func TestBuildMakesLittleGarbage(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := mustBuild(t, "tandem", set{"cap": 100})
	runtime.ReadMemStats(&after)
	arrays := 16*m.States() + 20*m.Choices() + 12*m.Transitions()
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > arrays+arrays/10 {
		t.Errorf("allocated %d bytes for arrays of %d", allocated, arrays)
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, f := range All() {
		b.Run(f.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Build(b.Context(), f.Name, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
