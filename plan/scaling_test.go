package plan

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

func TestFittedExponentsCoverTheTrueOnes(t *testing.T) {
	const fits = 2000
	random, covered := rand.New(rand.NewPCG(1, 2)), [2]int{}
	for range fits {
		var points []ScalingPoint
		for _, at := range [][2]float64{{0.01, 10}, {0.001, 20}, {0.01, 100}, {0.002, 500}} {
			noisy := func() int64 {
				return int64(7 * math.Pow(at[0], -2.5) * math.Pow(at[1], 1.5) * math.Exp(random.NormFloat64()))
			}
			points = append(points, ScalingPoint{Epsilon: at[0], MixingTime: at[1], Samples: []int64{noisy(), noisy()}})
		}
		accuracy, mixing := fitExponents(points)
		for i, holds := range []bool{accuracy.Interval.Contains(2.5), mixing.Interval.Contains(1.5)} {
			if holds {
				covered[i]++
			}
		}
	}
	if min(covered[0], covered[1]) < 0.935*fits || max(covered[0], covered[1]) > 0.965*fits {
		t.Errorf("%v of %d intervals hold, want 95%%", covered, fits)
	}
}

func TestHardCasesHaveAGapOfThreeEpsilons(t *testing.T) {
	for _, at := range [][2]float64{{0.05, 0.5}, {0.001, 0.999}} {
		c := must(newHardCase(t.Context(), at[0], at[1]))(t)
		wrong := mdp.Policy{Action: make([]int32, c.model.States())}
		copy(wrong.Action, []int32{0, 1, 2, 0})
		if gap := optimalGain(t, c.model) - policyGain(t, c.model, wrong); math.Abs(gap-3*at[0]) > 1e-8 {
			t.Errorf("%v: the gap is %v", at, gap)
		}
	}
}

func TestScalingFindsTheLowerBound(t *testing.T) {
	opt := ScalingOptions{Methods: []string{"certified", "plugin"}, Epsilons: []float64{0.02, 0.002}, Gammas: []float64{0.9, 0.995}, Runs: 2}
	laws := must(Scaling(t.Context(), opt))(t)
	for _, law := range laws {
		if math.Abs(law.Accuracy.Fitted-2) > 0.15+law.Accuracy.Interval.Width() || math.Abs(law.Mixing.Fitted-1) > 0.15+law.Mixing.Interval.Width() {
			t.Errorf("%s: exponents %+v and %+v", law.Method, law.Accuracy, law.Mixing)
		}
	}
	opt.Methods, opt.Threads = []string{"plugin"}, 1
	if alone := must(Scaling(t.Context(), opt))(t); !reflect.DeepEqual(alone[0], laws[1]) {
		t.Error("the result depends on the threads or on the other methods")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Scaling(ctx, opt); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}
