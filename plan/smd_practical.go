package plan

// Steps for a finite budget, with no guarantee and no mixing time. The run goes in
// the growing stages of [boxsimplex.Schedule]. Each learns from the one before:
//
//   - The span of v̄ stands in for that of the bias. Values may move a share of it,
//     so the box travels and grows instead of being guessed.
//   - A state's step is larger the less it was visited, as in AdaGrad.
//   - The process is scattered to a uniform state with a chance that falls as
//     1/√steps. Otherwise states that the best policy avoids get no share at all,
//     and their rounded actions are noise, though a run may start there.
//
// The answer averages the stages of the second half.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/boxsimplex"
)

const (
	// In one stage, a value may move this share of the span, and a price this share
	// of itself plus one.
	valueReach, priceReach = 0.3, 0.5
	// A step is this share of scale/√(Σ gradient²).
	valueStep, priceStep = 0.3, 0.3
	// No state counts as visited less than this share of the average.
	leastVisits = 0.01
	// A span below this, of the reward range, is not believed.
	leastSpan = 0.1
	// Scattering distorts the shares, so the stages that make the answer get less.
	finalScatter = 0.3
)

func (g *smdGame) runPractical(ctx context.Context, opt SMDOptions, costOfStep float64) (boxsimplex.Average, error) {
	rows, columns := g.Size()
	budget := opt.Budget
	if budget == 0 {
		budget = min(max(smdBudgetPerChoice*int64(rows), leastSMDBudget), mostSMDBudget)
	}
	steps := int64(float64(budget) / costOfStep)
	if steps < int64(rows) {
		return boxsimplex.Average{}, fmt.Errorf("the budget is %d samples, too few to try each of the %d choices; raise it to thousands a choice", budget, rows)
	}
	last, span := boxsimplex.Origin(rows, columns, 0.5, 0.5), 1.0
	answer := boxsimplex.Average{Y: make([]float64, rows)}
	pooled := 0.0
	for k, length := range boxsimplex.Schedule(steps, rows) {
		final, scatter := 2*(answer.Steps+length) > steps, min(math.Sqrt(float64(rows)/float64(length))/max(span, 1), 0.5)
		if final {
			scatter *= finalScatter
		}
		g.scatter = max(0, scatter-g.stop)
		stage := last.Restart(length, g.boxAround(last, span, length), scramble(opt.Seed)+uint64(k))
		var err error
		if last, err = g.descend(ctx, stage, opt.Options); last.Y == nil {
			return last, err
		}
		answer.Steps += last.Steps
		if final || err != nil {
			weight := float64(last.Steps)
			if pooled == 0 && err != nil { // stopped with little to show, so the stage before counts too
				pooled = float64(length)
				copy(answer.Y, stage.Y)
			}
			pooled += weight
			for i, share := range last.Y {
				answer.Y[i] += (share - answer.Y[i]) * weight / pooled
			}
		}
		if err != nil {
			return answer, err
		}
		span = g.spanOf(last.X)
	}
	return answer, nil
}

// spanOf measures the values. More than the horizon's worth of rewards and prices is noise.
func (g *smdGame) spanOf(x []float64) float64 {
	values, reward := x[:g.space.States()], 1.0
	for _, price := range x[len(values):] {
		reward += price
	}
	return min(max(slices.Max(values)-slices.Min(values), leastSpan), reward/(g.stop+g.scatter))
}

func (g *smdGame) boxAround(last boxsimplex.Average, span float64, steps int64) []boxsimplex.Side {
	states, box := g.space.States(), make([]boxsimplex.Side, len(last.X))
	for state, value := range last.X[:states] {
		visits := stateShare(g.space, last.Y, state) + leastVisits/float64(states)
		box[state] = boxsimplex.Side{Lower: value - valueReach*span, Upper: value + valueReach*span, Step: valueStep * span / math.Sqrt(visits*float64(steps))}
	}
	for k, price := range last.X[states:] {
		squares := 0.0
		for choice, slack := range g.slacks[k] {
			squares += last.Y[choice] * slack * slack
		}
		size := 1 + price
		box[states+k] = boxsimplex.Side{Lower: max(0, price-priceReach*size), Upper: price + priceReach*size, Step: priceStep * size / math.Sqrt(1+squares*float64(steps))}
	}
	return box
}
