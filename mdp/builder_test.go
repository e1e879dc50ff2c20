package mdp

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func mustBuild(t *testing.T, b *Builder) *Model {
	t.Helper()
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestBuilderGathersRowsInAnyOrder(t *testing.T) {
	b := Builder{Time: SemiMarkov, Rewards: []string{"cost", "waste"}}
	b.Action("a", "go", 1, 0).Lasts(2).To("c", 0.5)
	b.Action("b", "stay").Lasts(3).To("b", 1).To("nowhere", 0)
	b.Action("c", "go").Lasts(4).To("a", 1)
	b.Action("a", "stay", 5, 0).Lasts(1).To("a", 1)
	b.Action("a", "go", 1, 0).To("b", 0.5, 0, 6)
	b.Start("c", 0.25)
	b.Start("b", 0.5)
	b.Start("c", 0.25)
	b.Start("a", 0)
	wantEqual(t, "model", mustBuild(t, &b).Data(), Data{
		Rows:        Rows{[]int64{0, 2, 3, 4}, []int64{0, 2, 3, 4, 5}, []int32{2, 1, 0, 1, 0}, []float64{0.5, 0.5, 1, 1, 1}},
		Time:        SemiMarkov,
		Duration:    []float64{2, 1, 3, 4},
		Rewards:     []Reward{{"cost", []float64{1, 5, 0, 0}, nil}, {"waste", nil, []float64{0, 6, 0, 0, 0}}},
		Start:       []Start{{2, 0.5}, {1, 0.5}},
		StateNames:  []string{"a", "b", "c"},
		ActionNames: []string{"go", "stay"},
		ActionOf:    []int32{0, 1, 1, 0},
	})
}

func TestBuilderCanGoOnAfterBuild(t *testing.T) {
	b := Builder{Time: Continuous}
	c := b.Action("a", "wait", 1)
	first := mustBuild(t, &b)
	c.To("b", 3, 2)
	b.Action("b", "wait")
	wantEqual(t, "second rewards", mustBuild(t, &b).Expected(0), []float64{7, 0})
	wantEqual(t, "first rewards", first.Expected(0), []float64{1})
}

func TestBuilderNamesThePlaceOfAFault(t *testing.T) {
	const place = `state "b", action "go": `
	for want, add := range map[string]func(*Builder){
		place + "the probabilities sum to 0.9":      func(b *Builder) { b.Action("b", "go").To("a", 0.9) },
		place + "the probabilities sum to 0;":       func(b *Builder) { b.Action("b", "go") },
		place + `the probability of going to "a"`:   func(b *Builder) { b.Action("b", "go").To("a", math.NaN()) },
		place + `it leads to "A"`:                   func(b *Builder) { b.Action("b", "go").To("A", 1) },
		place + "the number of rewards is 2":        func(b *Builder) { b.Action("b", "go", 1, 2).To("a", 1) },
		place + `on going to "a", reward is +Inf`:   func(b *Builder) { b.Action("b", "go").To("a", 1, math.Inf(1)) },
		place + "it has a duration":                 func(b *Builder) { b.Action("b", "go").To("a", 1).Lasts(2) },
		place + "the rewards are given as [1] and":  func(b *Builder) { b.Action("b", "go", 1); b.Action("b", "go", 2) },
		`action "stay": the duration is 0`:          func(b *Builder) { b.Time = SemiMarkov },
		`the start state "z"`:                       func(b *Builder) { b.Start("z", 1) },
		"the start probabilities sum to 0;":         func(b *Builder) { b.Start("a", 0) },
		`state "a": its start probability is -0.5;`: func(b *Builder) { b.Start("a", 1.5); b.Start("a", -0.5) },
		"empty name":                    func(b *Builder) { b.Action("", "go").To("a", 1) },
		`reward name "x" is used twice`: func(b *Builder) { b.Rewards = []string{"x", "x"} },
		"no states":                     func(b *Builder) { *b = Builder{} },
	} {
		var b Builder
		b.Action("a", "stay").To("a", 1)
		add(&b)
		_, err := b.Build()
		wantError(t, err, want)
	}
}
