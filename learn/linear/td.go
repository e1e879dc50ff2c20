package linear

// Average-reward TD(λ), after Zhang, Zhang and Maguluri (2021). For a step from
// features x to features x' with reward r:
//
//	d = r − r̄ + (x' − x)·θ;   z = λz + x;   θ += a·d·z;   r̄ += c·(r − r̄)
//
// Under a fixed policy with falling steps, θ tends to a solution of Aθ = b, with
// A = ΦᵀD(I − λP)⁻¹(I − P)Φ and b = ΦᵀD(I − λP)⁻¹(r − gain). Their analysis
// wants ‖x‖ ≤ 1, so each feature is taken in units of its root mean square and a
// is divided by the mean of ‖x‖². The estimate is the average of θ over a round.

import (
	"context"
	"math"
)

const (
	// Both steps fall as the inverse root of time, counted in steadySteps.
	steadySteps = 1000
	gainStep    = 0.01
)

type td struct {
	stepSize   float64
	meanSquare []float64
	theta      []float64
	// lateness sums each change of θ times the steps of the round before it, which
	// gives the average of θ without touching every weight at every step.
	lateness           []float64
	gain, norms, decay float64
	steps, inRound     int64
}

func newTD(meanSquare []float64, stepSize float64) *td {
	size := len(meanSquare)
	return &td{stepSize: stepSize, meanSquare: meanSquare, theta: make([]float64, size), lateness: make([]float64, size)}
}

func (c *td) observe(t *transition) {
	if c.steps%64 == 0 {
		c.decay = 1 / math.Sqrt(1+float64(c.steps)/steadySteps)
	}
	c.steps++
	var norm float64
	for _, i := range t.features.active {
		norm += t.features.value[i] * t.features.value[i] / c.meanSquare[i]
	}
	c.norms += norm
	c.gain += max(1/float64(c.steps), gainStep*c.decay) * (t.reward - c.gain)
	if c.norms > 0 {
		// The second limit tames a rare, huge x. It lapses as the steps fall.
		step := c.stepSize * min(c.decay*float64(c.steps)/c.norms, 1/norm)
		step *= t.reward - c.gain - t.decrease.dot(c.theta)
		for _, i := range t.trace.active {
			change := step * t.trace.value[i] / c.meanSquare[i]
			c.theta[i] += change
			c.lateness[i] += float64(c.inRound) * change
		}
	}
	c.inRound++
}

func (c *td) estimate(context.Context) ([]float64, error) {
	average := make([]float64, len(c.theta))
	for i := range average {
		average[i] = c.theta[i] - c.lateness[i]/float64(c.inRound)
	}
	clear(c.lateness)
	c.inRound = 0
	return average, nil
}
