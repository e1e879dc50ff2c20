package search

// Policy iteration in floating point of any width, for problems whose bias has
// more digits than two doubles hold. With B bits it solves the problem with an
// extra discount σ of about 2^(−B/2). The values v then leave the residuals σ·v,
// whose span is σ times that of the bias: nothing, once B is large enough.

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
)

// WideBits lists the widths worth trying, in turn.
var WideBits = [...]uint{384, 1536, 6144}

// wideBudget limits the numbers in play times their bits, and so time and memory.
const wideBudget = 1 << 30

// A WideSearch solves one problem at one width.
type WideSearch struct {
	Policy []int32

	problem   *check.Problem
	bits      uint
	order     []int32
	roundWork int64
	sigma     *big.Float
	largest   *big.Float // of the rewards per unit of time
}

// NewWide starts from a policy. It returns nil if the problem is too large.
func NewWide(ctx context.Context, p *check.Problem, policy []int32, bits uint) *WideSearch {
	if int64(p.Transitions()) > wideBudget/int64(bits) {
		return nil
	}
	plan := linalg.Analyze(ctx, graph.Graph{Rows: &p.Rows}, wideBudget/4, 8*wideBudget/int64(bits))
	if plan == nil {
		return nil
	}
	w := &WideSearch{Policy: slices.Clone(policy), problem: p, bits: bits, order: plan.Order()}
	w.roundWork = int64(bits) * (plan.Entries() + 4*int64(p.Transitions()))
	w.sigma, w.largest = w.scaled(w.number(min(fastestRate(p), math.MaxFloat64)), 48-int(bits)/2), w.number(0)
	for c := range p.Choices() {
		if r := w.number(min(math.Abs(p.RewardRate(c)), math.MaxFloat64)); r.Cmp(w.largest) > 0 {
			w.largest = r
		}
	}
	return w
}

func (w *WideSearch) number(x float64) *big.Float {
	return new(big.Float).SetPrec(w.bits).SetFloat64(x)
}

func (w *WideSearch) scaled(x *big.Float, exponent int) *big.Float {
	return new(big.Float).SetMantExp(x, exponent)
}

// Gain returns the gain that goes with the values of a communicating problem.
func (w *WideSearch) Gain(values *check.Vector) *big.Float {
	return w.number(0).Mul(w.sigma, values.Wide[0])
}

// row returns a choice's discounted rates to the other states, and its reward
// per unit of time.
func (w *WideSearch) row(state, c int) (rates map[int32]*big.Float, reward *big.Float) {
	next, _ := w.problem.Row(c)
	exact := w.problem.ExactRow(c)
	perTime := func(x *big.Rat) *big.Float { return w.number(0).SetRat(x.Quo(x, exact.Duration)) }
	rates = make(map[int32]*big.Float, len(next))
	for k, t := range next {
		if rate := perTime(exact.Weight[k]); int(t) != state {
			accumulate(rates, t, rate.Mul(rate, w.number(w.problem.Discount)))
		}
	}
	return rates, perTime(exact.Reward)
}

func accumulate(row map[int32]*big.Float, t int32, x *big.Float) (isNew bool) {
	if old := row[t]; old != nil {
		old.Add(old, x)
		return false
	}
	row[t] = x
	return true
}

// Solve returns the best values within its budget, or nil if ctx ends.
// A scale other than zero
// acts as [Search.SeekBound] does on a grounded problem: it gives the side, and a
// small share of it is the margin.
func (w *WideSearch) Solve(ctx context.Context, scale float64) *check.Vector {
	margin := w.scaled(w.number(scale), -int(w.bits)/4)
	for work := int64(0); ; {
		values := w.evaluate(ctx, margin)
		if values == nil {
			return nil
		}
		work += w.roundWork
		if scale < 0 || work > 2*wideBudget || !w.improve(ctx, values, margin) {
			return &check.Vector{High: make([]float64, len(values)), Wide: values}
		}
	}
}

// evaluate eliminates states one by one, without subtraction on the matrix.
func (w *WideSearch) evaluate(ctx context.Context, margin *big.Float) []*big.Float {
	p, n := w.problem, w.problem.States()
	rows, into := make([]map[int32]*big.Float, n), make([][]int32, n)
	leak, values := make([]*big.Float, n), make([]*big.Float, n)
	for s := range n {
		if ctx.Err() != nil {
			return nil
		}
		c := p.Choice(s, int(w.Policy[s]))
		rows[s], values[s] = w.row(s, c)
		leak[s] = w.number(1)
		if leak[s].Sub(leak[s], w.number(p.Discount)); p.Discount == 1 {
			leak[s].Set(w.sigma)
		}
		if s > 0 {
			values[s].Add(values[s], margin)
		}
		for t := range rows[s] {
			into[t] = append(into[t], int32(s))
		}
	}
	done := make([]bool, n)
	for _, k := range w.order {
		// Dividing by the pivot makes row k a distribution over where it goes next.
		pivot := w.number(0).Set(leak[k])
		for _, t := range sortedKeys(rows[k]) {
			pivot.Add(pivot, rows[k][t])
		}
		for _, x := range rows[k] {
			x.Quo(x, pivot)
		}
		leak[k].Quo(leak[k], pivot)
		values[k].Quo(values[k], pivot)
		done[k] = true
		for _, s := range into[k] {
			if done[s] {
				continue
			}
			if ctx.Err() != nil {
				return nil
			}
			rate := rows[s][k]
			delete(rows[s], k)
			leak[s].Add(leak[s], new(big.Float).Mul(rate, leak[k]))
			values[s].Add(values[s], new(big.Float).Mul(rate, values[k]))
			for t, x := range rows[k] {
				if t != s && accumulate(rows[s], t, new(big.Float).Mul(rate, x)) {
					into[t] = append(into[t], s)
				}
			}
		}
	}
	for _, k := range slices.Backward(w.order) {
		if ctx.Err() != nil {
			return nil
		}
		for _, t := range sortedKeys(rows[k]) {
			values[k].Add(values[k], new(big.Float).Mul(rows[k][t], values[t]))
		}
	}
	return values
}

// sortedKeys fixes the order of a sum, and with it the result.
func sortedKeys(row map[int32]*big.Float) []int32 {
	keys := make([]int32, 0, len(row))
	for t := range row {
		keys = append(keys, t)
	}
	slices.Sort(keys)
	return keys
}

func (w *WideSearch) improve(ctx context.Context, values []*big.Float, margin *big.Float) (changed bool) {
	// Rounding in the values is about 2^−bits·largest/σ, far below this.
	tie := w.scaled(w.largest, -int(w.bits)/2)
	tie.Add(tie, w.scaled(margin, -int(w.bits)/4))
	for s := 0; s < len(values) && ctx.Err() == nil; s++ {
		first, end := w.problem.ChoicesOf(s)
		residual := func(c int) *big.Float {
			rates, sum := w.row(s, c)
			for _, t := range sortedKeys(rates) {
				step := new(big.Float).Sub(values[t], values[s])
				sum.Add(sum, step.Mul(step, rates[t]))
			}
			return sum
		}
		toBeat := residual(first + int(w.Policy[s]))
		toBeat.Add(toBeat, tie)
		for c := first; c < end; c++ {
			if r := residual(c); r.Cmp(toBeat) > 0 {
				toBeat, w.Policy[s], changed = r, int32(c-first), true
			}
		}
	}
	return changed
}
