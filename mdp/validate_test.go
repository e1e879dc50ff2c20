package mdp

import (
	"errors"
	"math"
	"math/big"
	"testing"

	"github.com/longrun-mdp/longrun/internal/accurate"
)

func twoStates() Data {
	return Data{
		Rows:        Rows{[]int64{0, 2, 3}, []int64{0, 1, 3, 4}, []int32{0, 0, 1, 0}, []float64{1, 0.5, 0.5, 1}},
		Rewards:     []Reward{{Name: "reward", Choice: []float64{1, 2, 3}}},
		StateNames:  []string{"low", "high"},
		ActionNames: []string{"wait", "try"},
		ActionOf:    []int32{0, 1, 0},
	}
}

func mustNew(t *testing.T, d Data) *Model {
	t.Helper()
	m, err := New(d)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestNewRefusesMalformedData(t *testing.T) {
	for want, spoil := range map[string]func(*Data){
		"no states":                         func(d *Data) { *d = Data{} },
		"offsets of the states":             func(d *Data) { d.RowStart = nil },
		"offsets of the choices":            func(d *Data) { d.RowStart[1] = 9 },
		"3 weights for 4 transitions":       func(d *Data) { d.Weight = d.Weight[:3] },
		"unknown kind of time":              func(d *Data) { d.Time = 7 },
		"give both or neither":              func(d *Data) { d.Time = SemiMarkov },
		"the duration is -1":                func(d *Data) { d.Time, d.Duration = SemiMarkov, []float64{1, -1, 1} },
		"0 values of x for 2 states":        func(d *Data) { d.Variables = []Variable{{Name: "x"}} },
		`"low" is used twice`:               func(d *Data) { d.StateNames[1] = "low" },
		"name number 5":                     func(d *Data) { d.ActionOf[2] = 5 },
		`"wait": the action is given twice`: func(d *Data) { d.ActionOf[1] = 0 },
		`"high": it has no actions`:         func(d *Data) { d.StateStart[1], d.ActionOf = 3, nil },
		"successor -1 is not a state":       func(d *Data) { d.Next[3] = -1 },
		`"try": the probabilities sum to 2`: func(d *Data) { d.Weight[1] = 1.5 },
		`rate of going to "high" is +Inf`:   func(d *Data) { d.Time, d.Weight[2] = Continuous, math.Inf(1) },
		"sum of the rates overflows":        func(d *Data) { d.Time, d.Weight[1], d.Weight[2] = Continuous, 1e308, 1e308 },
		`"high", action "wait": reward is`:  func(d *Data) { d.Rewards[0].Choice[2] = math.NaN() },
		"start state 2 is not a state":      func(d *Data) { d.Start = []Start{{2, 1}} },
		"start probabilities sum to 0.5":    func(d *Data) { d.Start = []Start{{1, 0.5}} },
		"expected reward overflows": func(d *Data) {
			d.Rewards[0].Choice[0], d.Rewards[0].Transition = 1e308, []float64{1e308, 0, 0, 0}
		},
	} {
		d := twoStates()
		spoil(&d)
		_, err := New(d)
		wantError(t, err, want)
	}
}

func TestErrorHoldsIndices(t *testing.T) {
	d := twoStates()
	d.Rewards[0].Transition = []float64{0, 0, 0, math.Inf(-1)}
	_, err := New(d)
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	wantEqual(t, "indices", []int{fault.State, fault.Choice, fault.Transition}, []int{1, 2, 3})
}

func TestNewKeepsRoundedRowsAsTheyAre(t *testing.T) {
	d := twoStates()
	d.Weight[1] = 0.49999
	wantEqual(t, "weight", mustNew(t, d).Weight[1], 0.49999)
	d.Weight[1] = 0.49998
	_, err := New(d)
	wantError(t, err, "sum to 0.99998")
}

func TestNewDropsZerosFromACopy(t *testing.T) {
	withZero := func() Data {
		d := twoStates()
		d.Weight[1], d.Weight[2], d.Rewards[0].Transition = 0, 1, []float64{10, 20, 30, 40}
		return d
	}
	d := withZero()
	m := mustNew(t, d)
	wantEqual(t, "rows", m.Rows, Rows{[]int64{0, 2, 3}, []int64{0, 1, 2, 3}, []int32{0, 1, 0}, []float64{1, 1, 1}})
	wantEqual(t, "rewards", m.Expected(0), []float64{11, 32, 43})
	wantEqual(t, "the caller's data", d, withZero())
}

func TestExpectedKeepsDigitsWhenItsPartsCancel(t *testing.T) {
	d := twoStates()
	d.Weight[1], d.Weight[2] = 0.1, 0.9
	d.Rewards[0].Choice[1], d.Rewards[0].Transition = -1, []float64{0, 10, 0, 0}
	exact := new(big.Rat).Mul(accurate.Rat(0.1), big.NewRat(10, 1))
	exact.Quo(exact, new(big.Rat).Add(accurate.Rat(0.1), accurate.Rat(0.9)))
	want, _ := exact.Sub(exact, big.NewRat(1, 1)).Float64()
	if got := mustNew(t, d).Expected(0)[1]; math.Abs(got-want) > 0x1p-50*math.Abs(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
