package boxsimplex

// Step sizes with a guarantee. Let E‖gx‖² ≤ vx, let every estimate of
// M_j·x + c_j be at most G in size, so that E[gy_j²] ≤ vy = m·G², and let D be
// the squared distance from the centre of the box, where x starts, to a corner.
// Adding the regrets of both players, and of two shadows fed with their noise,
//
//	E Gap ≤ D/(ηx·T) + ηx·vx + 2·ln(m)/(ηy·T) + 1.32·ηy·vy
//
// as long as ηy·m·G ≤ ½. With ηx = ε/(4vx), ηy = ε/(4vy) and
// T = max(16D/(ε·ηx), 8·ln(m)/(ε·ηy)) the terms are at most ε/16, ε/4, ε/4 and
// ε/3. The constants are derived here; the method is Jin and Sidford's (2020).

import "math"

// Variance bounds the estimates of a [Sampler].
type Variance struct {
	// Move bounds the mean squared length of an estimate of a row of M plus b.
	Move float64
	// Payoff bounds the size of every estimate of M_j·x + c_j within the box.
	Payoff float64
}

// Theorem returns the stage after which [Descend] leaves
// an expected duality gap of at most eps. It reads only the ends of the
// sides. The number of steps is also returned as a float, since it may overflow
// Stage.Steps, which then is the largest int64.
func (v Variance) Theorem(rows int, box []Side, eps float64) (stage Stage, steps float64) {
	m, payoff := float64(rows), max(v.Payoff, eps/2)
	stage = Stage{Box: make([]Side, len(box)), RowStep: eps / (4 * m * payoff * payoff), Steps: math.MaxInt64}
	step, corner := 0.0, 0.0
	if v.Move > 0 {
		step = eps / (4 * v.Move)
	}
	for j, side := range box {
		stage.Box[j] = Side{side.Lower, side.Upper, step}
		corner += (side.Upper - side.Lower) * (side.Upper - side.Lower) / 4
	}
	steps = math.Ceil(max(1, 64*corner*v.Move/eps/eps, 32*m*payoff*payoff*math.Log(m)/eps/eps))
	if steps < math.MaxInt64 {
		stage.Steps = int64(steps)
	}
	return stage, steps
}
