package iterate

// Algorithms 1 and 2 with measured errors. With ε and δ the largest so far:
//
//	Theorem 3.3  gap_{k+1} ≤ (1 − (1−γ)^k)((1+γ)ε + 2δ)/γ + (1−γ)^k(c0 + ε)
//	sharper      gap_k ≤ (1−ρ_k)x + ε_k, with x = c0, then the last bound + 2δ_{k−1}
//	Theorem 2.1  L_k ≤ αL_{k−1} + (ε_k + 2αδ_{k−1})/(1−α), with limit (ε + 2αδ)/(1−α)²

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

// Steps has values by state, in the maximised sign, and policies as probabilities by choice.
type Steps = Loop[[]float64, []float64]

// A Study measures any improvement and evaluation on a known model.
type Study struct {
	known    *known
	discount float64   // 1 for the average
	optimal  []float64 // the discounted optimum
	// Optimum is the optimal gain in the reward's own sign, and RewardRange the span of the rewards.
	Optimum, RewardRange float64
}

// An Iteration describes policy K. With a discount, Gap is the largest loss of value,
// Theorem and Limit are Theorem 2.1 by steps and in the limit, and Sharper is NaN.
type Iteration struct {
	K int
	// Eps and Delta are the measured errors; Gamma is over the policies so far.
	Gap, Eps, Delta, Gamma float64
	// Theorem is 3.3 and Limit is Corollary 3.4, which bounds only the limit.
	Theorem, Limit, Sharper, Certificate Bound
}

// NewStudy solves a model. It uses the options' Reward, Direction, Discount and Threads.
func NewStudy(ctx context.Context, m *mdp.Model, options solve.Options) (*Study, error) {
	k, err := newKnown(ctx, m, solve.Options{Reward: options.Reward, Direction: options.Direction, Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	s := &Study{known: k, discount: 1, Optimum: k.userSign(k.optimum), RewardRange: k.rewardRange}
	if options.Discount == 0 {
		return s, nil
	}
	if s.discount = options.Discount; !(s.discount > 0 && s.discount < 1) {
		return nil, fmt.Errorf("the discount is %v; it must be above 0 and below 1, or 0 for the average", s.discount)
	}
	if s.optimal, err = s.discountedOptimum(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// discountedOptimum is policy iteration from the best policy for the average, which
// leaves little to do however near 1 the discount is. Only rounding can keep a
// round from gaining, so that ends it.
func (s *Study) discountedOptimum(ctx context.Context) ([]float64, error) {
	k := s.known
	value, err := s.Exact(ctx, k.best)
	for action := make([]int32, len(k.bias)); err == nil; {
		if err = checkValues(value, len(action), "state"); err != nil {
			break
		}
		k.residuals(k.pairs, value, s.discount)
		for state := range action {
			first, end := k.rows.ChoicesOf(state)
			action[state] = int32(slices.Index(k.pairs[first:end], slices.Max(k.pairs[first:end])))
		}
		var next []float64
		if next, err = s.Exact(ctx, byChoice(k.rows, action)); err != nil {
			break
		}
		if accurate.Sum(next) <= accurate.Sum(value) {
			return value, nil
		}
		value = next
	}
	return nil, err
}

// Work counts the operations spent so far on evaluating policies.
func (s *Study) Work() float64 { return s.known.work }

// Exact returns a policy's bias or discounted value.
func (s *Study) Exact(ctx context.Context, policy []float64) ([]float64, error) {
	k := s.known
	if err := k.normalised(k.pairs, policy); err != nil {
		return nil, err
	}
	if s.discount == 1 {
		_, err := k.evaluate(ctx, k.pairs)
		return slices.Clone(k.bias), err
	}
	value := make([]float64, len(k.bias))
	k.average(value, k.pairs, k.reward)
	if err := k.discount(ctx, k.pairs, s.discount); err != nil {
		return nil, err
	}
	return value, k.solve(ctx, value, false)
}

// Errors has the size of an error in iterations 1, 2 and so on. The last one
// repeats, and with none there is no error.
type Errors []float64

// At returns the size in iteration k, counted from 1.
func (e Errors) At(k int) float64 {
	if len(e) == 0 {
		return 0
	}
	return e[min(k, len(e))-1]
}

// Noisy returns steps with errors of at most eps and delta. They are random or, if
// adversarial, take the allowed action that is worst under the optimal values, and
// push each value by delta against those.
func (s *Study) Noisy(ctx context.Context, eps, delta Errors, adversarial bool, seed uint64) (Steps, error) {
	for _, size := range slices.Concat(eps, delta) {
		if !(size >= 0) || math.IsInf(size, 0) {
			return Steps{}, fmt.Errorf("an error has the size %v; it must be finite and at least 0", size)
		}
	}
	k, rng := s.known, rand.New(rand.NewPCG(seed, 0))
	best, err := s.Exact(ctx, k.best)
	if s.optimal != nil {
		best = s.optimal
	}
	merit, middle := make([]float64, len(k.pairs)), 0.0
	if err == nil {
		k.residuals(merit, best, s.discount)
		middle = slices.Min(best) + span(best)/2
	}
	return Steps{
		Improve: func(_ context.Context, i int, h, _ []float64) ([]float64, error) {
			k.residuals(k.pairs, h, s.discount)
			policy := make([]float64, len(merit))
			for state := range h {
				first, end := k.rows.ChoicesOf(state)
				floor, pick, least := slices.Max(k.pairs[first:end])-eps.At(i), first, math.Inf(1)
				for c := first; c < end; c++ {
					score := merit[c]
					if !adversarial {
						score = rng.Float64()
					}
					if k.pairs[c] >= floor && score < least {
						pick, least = c, score
					}
				}
				policy[pick] = 1
			}
			return policy, nil
		},
		Evaluate: func(ctx context.Context, i int, policy, _ []float64) ([]float64, error) {
			h, err := s.Exact(ctx, policy)
			for state := range h {
				push := 2*rng.Float64() - 1
				if adversarial {
					push = math.Copysign(1, middle-best[state])
				}
				h[state] += push * delta.At(i)
			}
			return h, err
		},
	}, err
}

// Run takes steps from zero values. The theorem uses gamma, such as [Gamma]'s, or
// if that is NaN the policies so far. The iterations before an error are returned.
func (s *Study) Run(ctx context.Context, steps Steps, iterations int, gamma float64) (rows []Iteration, err error) {
	if steps.Improve == nil || steps.Evaluate == nil {
		return nil, errors.New("the steps need both Improve and Evaluate")
	}
	k, alpha, done := s.known, s.discount, steps.Done
	last, greedy, own := make([]float64, len(k.bias)), make([]float64, len(k.bias)), make([]float64, len(k.bias))
	k.greatest(greedy, k.reward)
	c0 := max(0, k.optimum-slices.Min(greedy))
	var eps, delta, lastDelta float64
	carried, visited := c0, 1.0
	steps.Done = func(i int, policy, h []float64) (bool, error) {
		exact, err := s.Exact(ctx, policy)
		if err = errors.Join(err, checkValues(h, len(last), "state")); err != nil {
			return false, fmt.Errorf("iteration %d: %w", i, err)
		}
		chances := slices.Clone(k.pairs)
		k.residuals(k.pairs, last, alpha)
		k.greatest(greedy, k.pairs)
		k.average(own, chances, k.pairs)
		r, trivial := Iteration{K: i}, k.rewardRange
		_, r.Eps = differences(greedy, own)
		eps = max(eps, r.Eps)
		certificate := slices.Max(greedy) - slices.Min(own)
		theorem, limit, sharper := 0.0, 0.0, math.NaN()
		if alpha < 1 {
			below, above := differences(h, exact)
			_, r.Gap = differences(s.optimal, exact)
			r.Delta, r.Gamma, trivial, certificate = max(-below, above), math.NaN(), trivial/(1-alpha), certificate/(1-alpha)
			if theorem = alpha*carried + (r.Eps+2*alpha*lastDelta)/(1-alpha); i == 1 {
				theorem = certificate
			}
			carried, delta = theorem, max(delta, r.Delta)
			limit = DiscountedLimit(alpha, eps, delta)
		} else {
			for state := range h {
				visited = min(visited, k.share(state))
			}
			g := gamma
			if math.IsNaN(g) {
				g = visited
			}
			r.Gap, r.Delta, r.Gamma = k.optimum-k.startGain(), distance(h, exact), visited
			terms := float64(i - 1)
			if g > 0 && i > 1 {
				terms = -math.Expm1(terms*math.Log1p(-g)) / g
			}
			theorem = terms*((1+g)*eps+2*delta) + decay(g, i-1)*(c0+eps)
			sharper = (1-k.overlap())*carried + r.Eps
			carried, delta = sharper+2*r.Delta, max(delta, r.Delta)
			limit = limitBound(g, eps, delta)
		}
		r.Gap, r.Theorem, r.Limit = max(r.Gap, 0), newBound(theorem, trivial), newBound(limit, trivial)
		r.Sharper, r.Certificate = newBound(sharper, trivial), newBound(certificate, trivial)
		rows, lastDelta = append(rows, r), r.Delta
		if copy(last, h); done != nil {
			return done(i, policy, h)
		}
		return false, nil
	}
	_, _, err = steps.Run(ctx, iterations, slices.Clone(last), uniformPolicy(k.rows))
	return rows, err
}
