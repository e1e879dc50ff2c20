package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v; want one with %q", err, part)
		}
	}
}

// wantLaw is a chi-squared test at about six standard deviations, with
// neighbouring cells pooled until each expects ten.
func wantLaw(t *testing.T, counts, chances []float64) {
	t.Helper()
	var total, chi, cells, seen, expected float64
	for _, n := range counts {
		total += n
	}
	for i, p := range chances {
		if seen, expected = seen+counts[i], expected+total*p; expected >= 10 {
			chi, cells = chi+(seen-expected)*(seen-expected)/expected, cells+1
			seen, expected = 0, 0
		}
	}
	if !(total > 0 && chi <= cells+6*math.Sqrt(2*cells)+10 && seen <= 40) {
		t.Errorf("chi-squared is %v on %v cells, with %v of %v draws left over", chi, cells, seen, total)
	}
}

func TestBinomialLaw(t *testing.T) {
	for _, n := range []int64{1, 7, 20, 21, 100, 5000} {
		for _, p := range []float64{0.0019, 0.002, 0.1, 0.48, 0.5, 0.93} {
			g, counts, chances := newGenerator(uint64(n)), make([]float64, n+1), make([]float64, n+1)
			for range 200_000 {
				counts[g.binomial(n, p, 1-p)]++
			}
			logMass := float64(n) * math.Log(1-p)
			for k := range n + 1 {
				chances[k] = math.Exp(logMass)
				logMass += math.Log(float64(n-k) / float64(k+1) * p / (1 - p))
			}
			wantLaw(t, counts, chances)
		}
	}
}

func TestBinomialAtTheLargestCount(t *testing.T) {
	const n, cells = MaxCount, 50
	g := newGenerator(1)
	normal, even := make([]float64, cells), make([]float64, cells)
	rare, poisson := make([]float64, cells), make([]float64, cells)
	for range 100_000 {
		z := (float64(g.binomial(n, 1, 3)) - n/4) / math.Sqrt(n*3/16)
		normal[int(cells*math.Erfc(z/math.Sqrt2)/2)]++
		rare[n-g.binomial(n, 1, 3.0/n)]++
	}
	for k := range cells {
		even[k], poisson[k] = 1.0/cells, math.Exp(-3)*math.Pow(3, float64(k))/math.Gamma(float64(k+1))
	}
	wantLaw(t, normal, even)
	wantLaw(t, rare, poisson)
}

func TestAliasSlotsAddUpToTheRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var p pairing
	for range 2000 {
		weight, total := make([]float64, 1+random.IntN(40)), 0.0
		for i := range weight {
			weight[i] = math.Exp(-30 * random.Float64() * float64(random.IntN(2)))
			total += weight[i]
		}
		got := make([]float64, len(weight))
		p.pair(weight, func(own, other int, share uint64) {
			got[own] += float64(share) / (1 << 64)
			got[other] += float64(-share) / (1 << 64)
		})
		for i, w := range weight {
			if want := w / total * float64(len(weight)); math.Abs(got[i]-want) > 1e-12*want+1e-18 {
				t.Fatalf("transition %d of %v has %v slots, want %v", i, weight, got[i], want)
			}
		}
	}
}

var dieChances = []float64{0.5, 0.3, 0.15, 0.05}

// die has the same row everywhere. Face k costs 10+k and leads to state k mod 3.
var die = mdp.Description[int]{
	Rewards:   []string{"other", "cost"},
	Name:      func(s int) string { return fmt.Sprint("s", s) },
	Variables: []mdp.Property[int, int]{{Name: "twice", Of: func(s int) int { return 2 * s }}},
	Actions: func(s int, out *mdp.Choices[int]) {
		if s == 1 {
			out.Action("rest", 0, 1).To(1, 1)
		}
		roll := out.Action("roll", 0, 10)
		for face, p := range dieChances {
			roll.To(face%3, p, 0, float64(face))
		}
	},
}

func dieModel() *Model {
	m, _, err := mdp.Explore(context.Background(), die, 3)
	return must(NewModel(must(m, err), ""))
}

func TestEnvironmentsFollowTheDie(t *testing.T) {
	for kind, env := range map[string]Env{
		"model":       dieModel().Env(),
		"description": must(FromDescription(die, DescriptionOptions{Actions: []string{"rest", "roll"}})),
		"unnumbered":  must(FromDescription(die, DescriptionOptions{Actions: []string{"rest", "roll"}, Unnumbered: true})),
	} {
		t.Run(kind, func(t *testing.T) {
			_, _, err := env.Step(0)
			wantError(t, err, "call Reset")
			state, counts, variables := must(env.Reset(1)), make([]float64, 4), []float64{0}
			for range 20_000 {
				roll := state.Actions - 1
				if env.Info().Actions[env.(Kinds).Kind(roll)] != "roll" || env.(Names).ActionName(state.ID, roll) != "roll" {
					t.Fatalf("the last action of %v is not roll", state)
				}
				var cost float64
				state, cost, err = env.Step(roll)
				face := int(must(cost, err)) - 10
				counts[face]++
				env.Variables(variables)
				if env.(Names).StateName(state.ID) != die.Name(face%3) || variables[0] != float64(face%3*2) || (state.ID == Unnumbered) != (kind == "unnumbered") {
					t.Fatalf("face %d led to %v with %v", face, state, variables)
				}
			}
			wantLaw(t, counts, dieChances)
			if !env.Info().Minimize {
				t.Error("a cost is maximised")
			}
			if n := testing.AllocsPerRun(100, func() { _, _, _ = env.Step(0) }); n != 0 {
				t.Errorf("a step allocates %v times", n)
			}
			_, _, err = env.Step(2)
			wantError(t, err, "no action 2")
		})
	}
}

func TestModelDeclarations(t *testing.T) {
	m := dieModel()
	want := Info{mdp.Interval{Lower: 1, Upper: 13}, true, 3, 4, []Variable{{"twice", mdp.Interval{Upper: 4}}}, []string{"roll", "rest"}}
	if !reflect.DeepEqual(m.Info(), want) {
		t.Errorf("got %+v", m.Info())
	}
	wide := mdp.Interval{Upper: 20}
	env := must(m.With(Overrides{Maximize, "s2", wide})).Env()
	if info := env.Info(); info.Minimize || info.RewardRange != wide || must(env.Reset(1)).ID != 2 || must(m.Env().Reset(1)).ID != 0 {
		t.Errorf("the overrides gave %+v", info)
	}
	_, err := m.With(Overrides{RewardRange: mdp.Interval{Upper: 12}})
	wantError(t, err, "from 1 to 13")
	_, err = m.With(Overrides{Start: "s9"})
	wantError(t, err, `no state "s9"`)

	data := m.source.Data()
	data.Start = []mdp.Start{{State: 0, Probability: 0.25}, {State: 2, Probability: 0.75}}
	env, starts := must(NewModel(must(mdp.New(data)), "other")).Env(), make([]float64, 3)
	for seed := range uint64(10_000) {
		starts[must(env.Reset(seed)).ID]++
	}
	wantLaw(t, starts, []float64{0.25, 0, 0.75})
	if got := env.Info().RewardRange; got != (mdp.Interval{Upper: 1}) {
		t.Errorf("rewards of zero have the range %v", got)
	}
	data.Time = mdp.Continuous
	_, err = NewModel(must(mdp.New(data)), "")
	wantError(t, err, "continuous time")
}

func TestDescriptionLimits(t *testing.T) {
	for want, o := range map[string]DescriptionOptions{
		"more than 2 states":         {MaxStates: 2},
		`has the action "rest"`:      {Actions: []string{"roll"}},
		"outside the declared range": {RewardRange: mdp.Interval{Upper: 12}},
		`no reward "gold"`:           {Reward: "gold"},
		`a range for "thrice"`:       {VariableRanges: map[string]mdp.Interval{"thrice": {}}},
	} {
		env, err := FromDescription(die, o)
		if err == nil {
			state := must(env.Reset(1))
			for i := 0; i < 1000 && err == nil; i++ {
				state, _, err = env.Step(state.Actions - 1)
			}
		}
		wantError(t, err, want)
	}
}

func rollDie(random *rand.Rand) (next int, cost float64) {
	face, left := 0, random.Float64()
	for ; face < 3 && left >= dieChances[face]; face++ {
		left -= dieChances[face]
	}
	return face % 3, float64(10 + face)
}

func dieFunc(threads int) Simulator {
	step := func(_, _ int, random *rand.Rand) (int, float64) { return rollDie(random) }
	return must(FromFunc(Func{Step: step, Actions: []int{1, 1, 1}, RewardRange: mdp.Interval{Upper: 13}, Threads: threads}))
}

func dieRequests(n int, count int64) (requests []Request) {
	for seed := range uint64(n) {
		requests = append(requests, Request{Count: count, Seed: seed})
	}
	return requests
}

func TestSimulatorsFollowTheDie(t *testing.T) {
	for kind, pair := range map[string][2]Simulator{
		"model":   {dieModel(), dieModel()},
		"func":    {dieFunc(1), dieFunc(3)},
		"program": {startSimulator(t, 1), startSimulator(t, 3)},
	} {
		t.Run(kind, func(t *testing.T) {
			requests := append(dieRequests(1100, 20), Request{Count: 0}, Request{Count: 100_001, Seed: 1 << 63})
			tallies, counts := must(pair[0].Sample(t.Context(), requests)), make([]float64, 3)
			var all Tally
			for i, tally := range tallies {
				if err := tally.check(requests[i].Count, 3, pair[0].Info().RewardRange); err != nil {
					t.Fatal(err)
				}
				all = append(all, tally...)
			}
			for _, o := range all {
				counts[o.Next] += float64(o.Count)
			}
			wantLaw(t, counts, []float64{0.55, 0.3, 0.15})
			// The faces' sums follow from the counts, given how many were threes.
			_, sum, squares := all.Moments(10)
			threes := (sum - counts[1] - 2*counts[2]) / 3
			wantLaw(t, []float64{counts[0] - threes, threes}, []float64{10.0 / 11, 1.0 / 11})
			if want := counts[1] + 4*counts[2] + 9*threes; math.Abs(squares-want) > 1e-9*want {
				t.Errorf("the sum of squares is %v, want %v", squares, want)
			}
			if other := must(pair[1].Sample(t.Context(), requests[7:])); !reflect.DeepEqual(other, tallies[7:]) {
				t.Error("the tallies depend on the workers or on the rest of the batch")
			}

			const draws = 20_000
			drawer, pairs, chances, last := NewDrawer(t.Context(), pair[0], 1), make([]float64, 9), make([]float64, 9), 0
			for i := range draws {
				next, _, err := drawer.Draw(0, 0)
				if must(next, err); i%2 == 1 {
					pairs[3*last+next]++
				}
				last = next
			}
			for i := range chances {
				chances[i] = []float64{0.55, 0.3, 0.15}[i/3] * []float64{0.55, 0.3, 0.15}[i%3]
			}
			wantLaw(t, pairs, chances)
			if n := drawer.Samples(); n < draws || n > draws*9/8 {
				t.Errorf("%d draws took %d samples", draws, n)
			}

			_, _, err := drawer.Draw(0, 1)
			wantError(t, err, "no action 1 in state 0")
			_, err = pair[0].Sample(t.Context(), []Request{{State: 3}})
			wantError(t, err, "in state 3")
			_, err = pair[0].Sample(t.Context(), []Request{{Count: -1}})
			wantError(t, err, "-1 draws")
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err = pair[0].Sample(cancelled, requests); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled batch gave %v", err)
			}
		})
	}
}

func TestFuncFaults(t *testing.T) {
	for want, o := range map[string]Outcome{"next state is 1": {Next: 1}, "reward is NaN": {Reward: math.NaN()}} {
		step := func(int, int, *rand.Rand) (int, float64) { return o.Next, o.Reward }
		_, err := must(FromFunc(Func{Step: step, Actions: []int{1}, Threads: 2})).Sample(t.Context(), dieRequests(5, 5))
		wantError(t, err, want, `state "0", action "0"`)
	}
}

func BenchmarkModelStep(b *testing.B) {
	env := dieModel().Env()
	state := must(env.Reset(1))
	for b.Loop() {
		state, _, _ = env.Step(state.Actions - 1)
	}
}

func BenchmarkModelDraw(b *testing.B) {
	drawer := NewDrawer(b.Context(), dieModel(), 1)
	for b.Loop() {
		_, _, _ = drawer.Draw(0, 0)
	}
}

func BenchmarkModelMillionDraws(b *testing.B) {
	m, requests := dieModel(), dieRequests(1, 1e6)
	for b.Loop() {
		requests[0].Seed++
		must(m.Sample(b.Context(), requests))
	}
}
