package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

func trueSupport(m *mdp.Model) (support [][]int32) {
	for choice := range m.Choices() {
		next, _ := m.Row(choice)
		support = append(support, slices.Compact(slices.Sorted(slices.Values(next))))
	}
	return support
}

func TestRobustIntervalHoldsWithUnseenChoices(t *testing.T) {
	random, narrow := rand.New(rand.NewPCG(7, 8)), 0
	for seed := range uint64(150) {
		m := smallRandomModel(t, random, seed%2 == 0)
		s := withCoinRewards(t, m)
		counts, targets := NewCounts(s.Space(), s.Info()), make([]int64, m.Choices())
		for choice := range targets {
			targets[choice] = []int64{0, 3, 1e6, 1e6, 1e6, 1e6, 1e9}[random.IntN(7)]
		}
		if err := counts.Draw(t.Context(), s, seed, targets); err != nil {
			t.Fatal(err)
		}
		for _, support := range [][][]int32{nil, trueSupport(m)} {
			got := must(robustInterval(t.Context(), counts, robustOptions{delta: 1e-3, support: support}))(t)
			if !holds(t, m, got.policy, got.interval) {
				t.Errorf("model %d: %v is false", seed, got.interval)
			}
			if got.interval.Width() < 0.05 {
				narrow++
			}
		}
	}
	if narrow < 30 {
		t.Errorf("only %d intervals are narrow", narrow)
	}
}

func TestRobustIntervalNamesTheUnseenChoiceAndCanLeaveItOut(t *testing.T) {
	const unseen = 4
	m := riverModel(t)
	s := simulatorOf(t, m)
	counts, targets, allowed := NewCounts(s.Space(), s.Info()), slices.Repeat([]int64{1e7}, 12), slices.Repeat([]bool{true}, 12)
	targets[unseen], allowed[unseen] = 0, false
	if err := counts.Draw(t.Context(), hiddenRewards{s}, 1, targets); err != nil {
		t.Fatal(err)
	}
	counts.space = hiddenRewards{s}.Space()
	all := must(robustInterval(t.Context(), counts, robustOptions{delta: 0.05}))(t)
	if all.interval.Upper != 1 || all.share[unseen] != slices.Max(all.share) {
		t.Errorf("with all choices: %v, shares %v", all.interval, all.share)
	}
	some := must(robustInterval(t.Context(), counts, robustOptions{delta: 0.05, allowed: allowed}))(t)
	if !holds(t, m, some.policy, some.interval) || some.interval.Width() > 0.005 {
		t.Errorf("without the unseen choice: %v", some.interval)
	}
	support := trueSupport(m)
	support[1] = support[1][:1]
	if _, err := robustInterval(t.Context(), counts, robustOptions{delta: 0.05, support: support}); err == nil {
		t.Error("a support that the counts contradict was accepted")
	}
}
