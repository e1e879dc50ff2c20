package plan

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

func TestBallMatchesKnownValues(t *testing.T) {
	for _, c := range []struct {
		sample
		top, want float64
	}{
		{sample{[]float64{0, 1}, []float64{0.7, 0.3}}, 2, 0.454597},
		{sample{[]float64{0, -1}, []float64{0.7, 0.3}}, 0, -0.171262},
		{sample{[]float64{0}, []float64{1}}, 2, -2 * math.Expm1(-0.05)},
		{sample{}, 3, 3},
	} {
		if got := c.overBall(c.top, 0.05).value; got < c.want-1e-6 || got > c.want+1e-5 {
			t.Errorf("%v below %v: got %v, want %v", c.sample, c.top, got, c.want)
		}
	}
}

func TestLawThresholdMatchesAKnownValue(t *testing.T) {
	got := math.Log(100) + mixtureRegret(sim.Tally{{Count: 70}, {Next: 1, Count: 30}}, 100, 3)
	if math.Abs(got-9.489774) > 1e-6 {
		t.Errorf("got %v", got)
	}
}

// randomSample has values up to 1, some of them at 1, and shares of all sizes.
func randomSample(random *rand.Rand) (s sample) {
	total := 0.0
	for range 1 + random.IntN(5) {
		s.values = append(s.values, min(1.2*random.Float64(), 1))
		s.shares = append(s.shares, math.Exp(-10*random.Float64()))
		total += s.shares[len(s.shares)-1]
	}
	for j := range s.shares {
		s.shares[j] /= total
	}
	return s
}

// logWealth is the average log-return of a bet against the mean mu.
func (s sample) logWealth(mu, stake float64) (wealth float64) {
	for j, y := range s.values {
		wealth += s.shares[j] * math.Log1p((mu-y)/stake)
	}
	return wealth
}

// firstAbove finds by bisection where an increasing function passes a level.
func firstAbove(lo, hi, level float64, f func(float64) float64) float64 {
	for range 60 {
		if mid := (lo + hi) / 2; f(mid) > level {
			hi = mid
		} else {
			lo = mid
		}
	}
	return hi
}

func TestBoundsAreWhereTheBetsWin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		s, b, stake := randomSample(random), math.Exp(2-20*random.Float64()), math.Exp(8*random.Float64()-3)
		mean, _ := s.moments()
		want := firstAbove(max(1-stake, mean), 1e5, b, func(mu float64) float64 { return s.logWealth(mu, stake) })
		if got := s.overBet(1, b, stake).value; got < want-1e-12 || got > want+1e-4*(want-mean)+1e-9 {
			t.Errorf("%v, b %v, stake %v: the bet gives %v, want %v", s, b, stake, got, want)
		}
		// The wealth is concave in the share that is bet, so thirds find the best.
		want = firstAbove(mean, 1, b, func(mu float64) float64 {
			lo, hi := 0.0, 1.0
			for range 70 {
				if x, y := (2*lo+hi)/3, (lo+2*hi)/3; s.logWealth(mu, (1-mu)/x) < s.logWealth(mu, (1-mu)/y) {
					lo = x
				} else {
					hi = y
				}
			}
			return s.logWealth(mu, (1-mu)/lo)
		})
		if got := s.overBall(1, b).value; got < want-1e-9 || got > want+1e-3*(want-mean)+1e-9 {
			t.Errorf("%v, b %v: the ball gives %v, want %v", s, b, got, want)
		}
	}
}

// The chance of a false bound is summed exactly over all paths of a coin.
func TestBoundsFailNoMoreOftenThanTheirLevel(t *testing.T) {
	const level, steps = 2.0, 150
	bounds := map[string]func(s sample, n float64) float64{
		"bet":  func(s sample, n float64) float64 { return s.overBet(1, level/n, 1.5).value },
		"ball": func(s sample, n float64) float64 { return s.overBall(1, (level+betRegret(n))/n).value },
	}
	for name, bound := range bounds {
		for _, p := range []float64{0.03, 0.5, 0.9} {
			alive, failed := []float64{1}, 0.0
			for n := 1.0; n <= steps; n++ {
				next := make([]float64, len(alive)+1)
				for heads, chance := range alive {
					next[heads], next[heads+1] = next[heads]+chance*(1-p), chance*p
				}
				for heads, chance := range next {
					if share := float64(heads) / n; bound(sample{[]float64{0, 1}, []float64{1 - share, share}}, n) < p {
						failed, next[heads] = failed+chance, 0
					}
				}
				alive = next
			}
			if failed > math.Exp(-level) || name == "bet" && p == 0.5 && failed < math.Exp(-level)/2 {
				t.Errorf("the %s fails with probability %v at p = %v; the level is %v", name, failed, p, math.Exp(-level))
			}
		}
	}
}

func TestTwoValuesStandForAnyRewards(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	o := outlook{region: &region{scale: scale{rewards: mdp.Interval{Upper: 1}}}}
	for range 1000 {
		s, b := randomSample(random), math.Exp(-10*random.Float64())
		mean, variance := s.moments()
		var two sample
		o.addRewards(&two, sim.Outcome{Reward: mean, Variance: variance}, 1, 0)
		if m, v := two.moments(); math.Abs(m-mean) > 1e-12 || math.Abs(v-variance) > 1e-12 || slices.Min(two.values) < -1e-9 {
			t.Fatalf("%v does not have the moments of %v", two, s)
		}
		if mu, stake := mean+b, 1.01-mean; two.logWealth(mu, stake) > s.logWealth(mu, stake)+1e-12 {
			t.Fatalf("a bet earns more on %v than on %v", two, s)
		}
	}
}

func TestSharesOfDeltaAddUpToOne(t *testing.T) {
	total := regionShare
	for k := 1; k <= 100_000; k++ {
		total += 2 * math.Exp(-trialLevel(1, k))
	}
	if total > 1 || total < 0.9999 {
		t.Errorf("they add up to %v", total)
	}
}

func TestBallIsTightWhereTheTopIsNear(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 20_000 {
		s, size, offset := randomSample(random), math.Exp(-40*random.Float64()), 10*random.Float64()
		for j, y := range s.values {
			s.values[j] = offset - size*(1-y)
		}
		got := s.overBall(offset, math.Exp(3-25*random.Float64()))
		if !(got.value >= got.mean-1e-14 && got.value <= offset) || got.mean < offset && !(got.reach >= offset-got.mean) {
			t.Fatalf("%v below %v: %+v", s, offset, got)
		}
	}
}
