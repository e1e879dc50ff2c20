package plan

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// A behaviour picks an action from everything logged so far.
type behaviour func(counts *Counts, state int, random *rand.Rand) int

var behaviours = map[string]behaviour{
	"uniform": func(c *Counts, state int, random *rand.Rand) int { return random.IntN(c.space.Actions(state)) },
	"habit": func(c *Counts, state int, random *rand.Rand) int {
		if random.Float64() < 0.002 {
			return random.IntN(c.space.Actions(state))
		}
		return state % c.space.Actions(state)
	},
	// It drops an action while that looks bad, which biases the averages.
	"greedy": func(c *Counts, state int, random *rand.Rand) int {
		best := random.IntN(c.space.Actions(state))
		for action := 0; action < c.space.Actions(state) && random.Float64() < 0.98; action++ {
			if c.MeanReward(c.space.Choice(state, action)) > c.MeanReward(c.space.Choice(state, best)) {
				best = action
			}
		}
		return best
	},
	// It repeats whichever action has most often been lucky enough to stay put.
	"superstitious": func(c *Counts, state int, random *rand.Rand) int {
		stays := func(action int) float64 {
			choice := c.space.Choice(state, action)
			if at := slices.IndexFunc(c.rows[choice], func(o sim.Outcome) bool { return o.Next == state }); at >= 0 {
				return float64(c.rows[choice][at].Count) / float64(c.samples[choice])
			}
			return 0
		}
		a, b := random.IntN(c.space.Actions(state)), random.IntN(c.space.Actions(state))
		if stays(b) > stays(a) {
			return b
		}
		return a
	},
}

// logOf follows a behaviour. With coins, a reward is 0 or 1 with the model's mean.
func logOf(t testing.TB, m *mdp.Model, act behaviour, steps int, coins bool, random *rand.Rand) *Counts {
	counts, state := NewCounts(&sim.Space{StateStart: m.StateStart}, sim.Info{RewardRange: mdp.Interval{Upper: 1}}), 0
	for range steps {
		choice := m.Choice(state, act(counts, state, random))
		next, weight := m.Row(choice)
		k := 0
		for left := random.Float64() - weight[0]; left > 0 && k < len(next)-1; left -= weight[k] {
			k++
		}
		reward := m.Expected(0)[choice]
		if coins {
			reward = math.Floor(reward + random.Float64())
		}
		if state = int(next[k]); counts.Add(choice, sim.Outcome{Next: state, Count: 1, Reward: reward}) != nil {
			t.Fatal("a step was refused")
		}
	}
	return counts
}

// logModel draws a small model. Its last state is rarely entered, and may be a trap.
func logModel(t testing.TB, random *rand.Rand) *mdp.Model {
	var b mdp.Builder
	n, leak := 3+random.IntN(3), []float64{0.1, 0.1, 2e-3, 1e-5}[random.IntN(4)]
	for s := range n {
		for a := range 2 {
			c, on := b.Action(fmt.Sprint(s), fmt.Sprint(a), random.Float64()), 0.1+0.7*random.Float64()
			if s == n-1 && leak < 1e-4 {
				c.To(fmt.Sprint(s), 1)
				continue
			}
			c.To(fmt.Sprint((s+1)%(n-1)), on).To(fmt.Sprint(random.IntN(n-1)), 1-on-leak).To(fmt.Sprint(n-1), leak)
		}
	}
	return must(b.Build())(t)
}

// trueModelOf keeps the marked choices, conditioned on avoiding some states. It
// returns each kept state's action under a policy too.
func trueModelOf(t testing.TB, m *mdp.Model, marked []bool, avoided []int, policy mdp.Policy) (*mdp.Model, mdp.Policy) {
	var b mdp.Builder
	var own mdp.Policy
	for s := range m.States() {
		for a, kept := 0, int32(0); a < m.Actions(s) && !slices.Contains(avoided, s); a++ {
			choice := m.Choice(s, a)
			if marked != nil && !marked[choice] {
				continue
			}
			if kept++; a == int(policy.Action[s]) {
				own.Action = append(own.Action, kept-1)
			}
			next, weight := m.Row(choice)
			inside, c := 0.0, b.Action(fmt.Sprint(s), fmt.Sprint(a), m.Expected(0)[choice])
			for k := range next {
				if !slices.Contains(avoided, int(next[k])) {
					inside += weight[k]
				}
			}
			for k := range next {
				if !slices.Contains(avoided, int(next[k])) {
					c.To(fmt.Sprint(next[k]), weight[k]/inside)
				}
			}
		}
	}
	return must(b.Build())(t), own
}

// holdsEverywhere tells whether a bound encloses both gains from every state.
func holdsEverywhere(t testing.TB, b *FitBound, m *mdp.Model, policy mdp.Policy) bool {
	opt := solve.Options{Tolerance: 1e-9}
	best, own := must(solve.Optimize(t.Context(), m, opt))(t), must(solve.Evaluate(t.Context(), m, policy, opt))(t)
	for s := range m.States() {
		if own.From(s).Upper < b.Lower || best.From(s).Lower > b.Upper {
			return false
		}
	}
	return true
}

func supportOfModel(m *mdp.Model) (support [][]int32) {
	for choice := range m.Choices() {
		next, _ := m.Row(choice)
		support = append(support, slices.Compact(slices.Sorted(slices.Values(next))))
	}
	return support
}

func checkFitCoverage(t *testing.T, logs int) {
	for name, act := range behaviours {
		var missed, narrow, confined int
		for i := range logs {
			random := rand.New(rand.NewPCG(uint64(i), uint64(len(name))))
			m := logModel(t, random)
			opt := FitOptions{FixedRewards: random.IntN(2) == 0, PlugIn: random.IntN(4) == 0, Threads: 1}
			if random.IntN(3) == 0 {
				opt.Support = supportOfModel(m)
			}
			counts := logOf(t, m, act, []int{60, 2000, 10_000}[i%3], !opt.FixedRewards, random)
			fitted := must(Fit(t.Context(), counts, opt))(t)
			_, trusted := must(newFitter(t.Context(), counts, opt))(t).wellSampled()
			taken := choicesTaken(counts, fitted.Policy)
			holds, width := holdsEverywhere(t, fitted.All, m, fitted.Policy), fitted.All.Width()
			for b, avoided := range map[*FitBound][]int{fitted.WellSampled: nil, fitted.Confined: fitted.Thin} {
				if b != nil {
					marked := slices.Clone(trusted)
					for choice, row := range counts.rows {
						stays := slices.ContainsFunc(row, func(o sim.Outcome) bool { return !slices.Contains(avoided, o.Next) })
						marked[choice] = (trusted[choice] || taken[choice]) && (stays || avoided == nil)
					}
					part, own := trueModelOf(t, m, marked, avoided, fitted.Policy)
					holds, width = holds && holdsEverywhere(t, b, part, own), min(width, b.Width())
				}
			}
			if !holds {
				missed++
			}
			if width < 0.2 {
				narrow++
			}
			if fitted.Confined != nil {
				confined++
			}
		}
		t.Logf("%s: of %d logs, %d missed, %d narrower than 0.2, %d confined", name, logs, missed, narrow, confined)
		if missed > logs/100 || narrow < logs/4 || confined == 0 {
			t.Errorf("%s: the intervals are false too often, or say too little", name)
		}
	}
}

func TestFitCoverage(t *testing.T) { checkFitCoverage(t, 45) }

func TestFitCoverageInFull(t *testing.T) {
	needFull(t)
	checkFitCoverage(t, 1000)
}

// countsOf takes rows of state, action, next state, count and reward.
func countsOf(t testing.TB, states int, info sim.Info, rows ...[5]float64) *Counts {
	space := &sim.Space{}
	for s := range int64(states + 1) {
		space.StateStart = append(space.StateStart, 2*s)
	}
	counts := NewCounts(space, info)
	for _, r := range rows {
		if err := counts.Add(int(2*r[0]+r[1]), sim.Outcome{Next: int(r[2]), Count: int64(r[3]), Reward: r[4]}); err != nil {
			t.Fatal(err)
		}
	}
	return counts
}

var unitRewards = sim.Info{RewardRange: mdp.Interval{Upper: 1}}

func TestFitInventsNoSelfLoop(t *testing.T) {
	// The best reward leads to states 2 and 3, from which the log never goes on.
	counts := countsOf(t, 4, unitRewards, [5]float64{0, 1, 1, 5000, 0.2}, [5]float64{1, 0, 0, 5000, 0.6}, [5]float64{1, 1, 2, 1, 1}, [5]float64{2, 1, 3, 1, 1})
	fitted := must(Fit(t.Context(), counts, FitOptions{}))(t)
	if e := fitted.PlugIn; math.Abs(e.Gain-0.4) > 1e-6 || !slices.Equal(e.DeadEnds, []int{2, 3}) || e.Dropped != 1 || fitted.SeenOnce != 1 {
		t.Errorf("the plug-in estimate is %+v, want 0.4 without two dead ends", e)
	}
	if !slices.Equal(fitted.Policy.Action, []int32{1, 0, 1, 0}) || fitted.All.Width() < 0.999 || fitted.WellSampled.Width() < 0.999 {
		t.Errorf("policy %v with %v and %v; an unknown trap allows any gain", fitted.Policy, fitted.All, fitted.WellSampled)
	}
	if c := fitted.Confined; !c.Contains(0.4) || c.Width() > 0.02 || !slices.Equal(fitted.Thin, []int{2, 3}) {
		t.Errorf("confined to all but %v, the interval is %v", fitted.Thin, c)
	}
	support := [][]int32{1: {1}, 2: {0}, 3: {2}, 4: {0}, 5: {3}, 6: {0}, 7: {0}}
	if b := must(Fit(t.Context(), counts, FitOptions{Support: support}))(t).WellSampled; !b.Contains(0.4) || b.Width() > 0.02 {
		t.Errorf("with a support that rules out traps the interval is %v", b)
	}
}

func TestFitDistrustsALuckySample(t *testing.T) {
	for _, minimize := range []bool{false, true} {
		earned := func(x float64) float64 { return map[bool]float64{false: x, true: 1 - x}[minimize] }
		info := sim.Info{RewardRange: unitRewards.RewardRange, Minimize: minimize}
		counts := countsOf(t, 1, info, [5]float64{0, 0, 0, 2, earned(0.9)}, [5]float64{0, 1, 0, 1e5, earned(0.6)})
		fitted := must(Fit(t.Context(), counts, FitOptions{}))(t)
		if fitted.Policy.Action[0] != 1 || math.Abs(fitted.Estimate-earned(0.6))+math.Abs(fitted.PlugIn.Gain-earned(0.9)) > 1e-6 {
			t.Errorf("got %+v", fitted)
		}
		if all, well := fitted.All, fitted.WellSampled; !all.Contains(earned(0.99)) || !well.Contains(earned(0.6)) || well.Width() > 0.001 || all.Wanted[0].Choice != 0 {
			t.Errorf("the intervals are %+v and %+v", all, well)
		}
		bold := must(Fit(t.Context(), counts, FitOptions{PlugIn: true}))(t)
		if bold.Policy.Action[0] != 0 || !bold.All.Contains(earned(0.1)) {
			t.Errorf("the plug-in policy is %v with %v", bold.Policy, bold.All)
		}
		sure := must(Fit(t.Context(), counts, FitOptions{FixedRewards: true, MinSamples: 1}))(t)
		if sure.Policy.Action[0] != 0 || !sure.All.Contains(earned(0.9)) || sure.All.Width() > 1e-6 {
			t.Errorf("with fixed rewards the policy is %v with %v", sure.Policy, sure.All)
		}
	}
}

func TestFitWantsThePairThatHelpsMost(t *testing.T) {
	m := garnetModel(t, 5, 3)
	s, counts := simulatorOf(t, m), NewCounts(&sim.Space{StateStart: m.StateStart}, unitRewards)
	targets := slices.Repeat([]int64{1e6}, m.Choices())
	best := must(solve.Optimize(t.Context(), m, solve.Options{}))(t).Policy
	starved := m.Choice(2, int(best.Action[2]))
	targets[starved] = 200
	fit := func() *FitBound {
		if err := counts.Draw(t.Context(), s, 1, targets); err != nil {
			t.Fatal(err)
		}
		alone := must(Fit(t.Context(), counts, FitOptions{Threads: 1}))(t)
		if shared := must(Fit(t.Context(), counts, FitOptions{Threads: 4}))(t); !reflect.DeepEqual(alone, shared) {
			t.Error("the result depends on the threads")
		}
		return alone.All
	}
	before := fit()
	targets[starved] = 1e6
	if after := fit(); before.Wanted[0].Choice != starved || after.Width() > before.Width()/3 {
		t.Errorf("wanted %v, not %d; the interval went from %v to %v", before.Wanted, starved, before.Interval, after.Interval)
	}
}

func TestFitStopsWithATrueInterval(t *testing.T) {
	m := riverModel(t)
	counts := logOf(t, m, behaviours["uniform"], 20_000, false, rand.New(rand.NewPCG(1, 1)))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if fitted := must(Fit(ctx, counts, FitOptions{}))(t); fitted.Status != Interrupted || !holdsEverywhere(t, fitted.All, m, fitted.Policy) {
		t.Errorf("got %+v", fitted)
	}
}

func TestFitRefuses(t *testing.T) {
	counts := countsOf(t, 2, unitRewards, [5]float64{0, 0, 0, 1, 0}, [5]float64{0, 0, 1, 1, 1})
	for want, opt := range map[string]FitOptions{
		"delta": {Delta: 1}, "positive": {MinSamples: -1}, "rewards differ": {FixedRewards: true}, "entries": {Support: [][]int32{}},
		"rules out": {Support: [][]int32{{0}, 3: nil}}, "does not exist": {Support: [][]int32{3: {2}}},
	} {
		if _, err := Fit(t.Context(), counts, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", opt, err, want)
		}
	}
	if _, err := Fit(t.Context(), countsOf(t, 2, unitRewards, [5]float64{0, 0, 1, 9, 0}), FitOptions{}); err == nil || !strings.Contains(err.Error(), "returned to") {
		t.Errorf("a log without a cycle gave %v", err)
	}
}

func ExampleFit() {
	// One state with two actions, whose rewards lie between 0 and 10.
	counts := NewCounts(&sim.Space{StateStart: []int64{0, 2}}, sim.Info{RewardRange: mdp.Interval{Upper: 10}})
	_ = counts.Add(0, sim.Outcome{Count: 3, Reward: 9})
	_ = counts.Add(1, sim.Outcome{Count: 50_000, Reward: 6, Variance: 1})
	fitted, _ := Fit(context.Background(), counts, FitOptions{})
	fmt.Printf("action %d earns %.0f, and at least %.1f\n", fitted.Policy.Action[0], fitted.Estimate, math.Floor(10*fitted.All.Lower)/10)
	fmt.Println("more data are wanted for choice", fitted.All.Wanted[0].Choice)
	// Output:
	// action 1 earns 6, and at least 5.9
	// more data are wanted for choice 0
}
