package linear

// Average-reward LSTD(λ). With the trace z = λz + x, it solves
//
//	Σ z·((x − x')·θ + gain − r) + ridge·θ = 0
//
// together with the same equation for the constant feature 1, which determines the
// gain. Under a fixed policy θ tends to the limit of TD(λ). A feature's ridge is a
// multiple of its mean square, so the features' units do not matter, and features
// that repeat each other or never occur do no harm. If the sums of earlier rounds
// are reused, θ is for a blend of the policies so far.

import (
	"context"
	"math"
)

// The ridges count steps. Differences between actions are small beside the noise
// of a step, so they need far more evidence.
const stateRidge, actionRidge = 1, 100

type lstd struct {
	lambda     float64
	reuse      bool
	meanSquare []float64
	// columns[j] sums z·(x − x')[j]; then come those of the gain and of the
	// rewards. The last entry of each belongs to the constant feature.
	columns, work [][]float64
	constantTrace float64
	states        int // the features that are of states, which come first
}

func newLSTD(meanSquare []float64, states int, lambda float64, reuse bool) *lstd {
	size := len(meanSquare)
	return &lstd{states: states, lambda: lambda, reuse: reuse, meanSquare: meanSquare, columns: newMatrix(size+2, size+1), work: newMatrix(size+1, size+2)}
}

func newMatrix(count, length int) [][]float64 {
	all, lines := make([]float64, count*length), make([][]float64, count)
	for i := range lines {
		lines[i] = all[i*length : (i+1)*length]
	}
	return lines
}

func (c *lstd) observe(t *transition) {
	size := len(c.meanSquare)
	c.constantTrace = c.lambda*c.constantTrace + 1
	for _, j := range t.decrease.active {
		c.addTrace(c.columns[j], t.trace, t.decrease.value[j])
	}
	c.addTrace(c.columns[size], t.trace, 1)
	c.addTrace(c.columns[size+1], t.trace, t.reward)
}

func (c *lstd) addTrace(column []float64, trace *accumulator, factor float64) {
	if factor == 0 {
		return
	}
	column[len(trace.value)] += factor * c.constantTrace
	if 2*len(trace.active) > len(trace.value) {
		addMultiple(column, trace.value, factor)
		return
	}
	for _, i := range trace.active {
		column[i] += factor * trace.value[i]
	}
}

func addMultiple(sum, x []float64, factor float64) {
	for ; len(x) >= 4 && len(sum) >= 4; sum, x = sum[4:], x[4:] {
		sum[0] += factor * x[0]
		sum[1] += factor * x[1]
		sum[2] += factor * x[2]
		sum[3] += factor * x[3]
	}
	for i, value := range x {
		sum[i] += factor * value
	}
}

func (c *lstd) estimate(ctx context.Context) ([]float64, error) {
	size := len(c.meanSquare)
	units := make([]float64, size+2)
	for i := range units {
		if units[i] = 1; i < size && c.meanSquare[i] > 0 {
			units[i] = 1 / math.Sqrt(c.meanSquare[i])
		}
	}
	for j, column := range c.columns {
		for i := range column {
			c.work[i][j] = column[i] * units[i] * units[j]
		}
		if !c.reuse {
			clear(column)
		}
	}
	for i := range size {
		if i < c.states {
			c.work[i][i] += stateRidge
		} else {
			c.work[i][i] += actionRidge
		}
	}
	theta, err := solveDense(ctx, c.work)
	if err != nil {
		return nil, err
	}
	for i := range size {
		theta[i] *= units[i]
	}
	return theta[:size], nil
}

// solveDense eliminates with partial pivoting in rows whose last entry is the
// right side. A singular matrix gives numbers that are not finite.
func solveDense(ctx context.Context, rows [][]float64) ([]float64, error) {
	n := len(rows)
	for k := range n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := k + 1; i < n; i++ {
			if math.Abs(rows[i][k]) > math.Abs(rows[k][k]) {
				rows[i], rows[k] = rows[k], rows[i]
			}
		}
		for _, row := range rows[k+1:] {
			if row[k] != 0 {
				addMultiple(row[k+1:], rows[k][k+1:], -row[k]/rows[k][k])
			}
		}
	}
	x := make([]float64, n)
	for k := n - 1; k >= 0; k-- {
		sum := rows[k][n]
		for j := k + 1; j < n; j++ {
			sum -= rows[k][j] * x[j]
		}
		x[k] = sum / rows[k][k]
	}
	return x, nil
}
