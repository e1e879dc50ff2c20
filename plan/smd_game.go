package plan

// An MDP as a box-simplex game. Rows are choices, with μ their long-run shares.
// Columns are a value v for each state and a price u ≥ 0 for each constraint:
//
//	f = Σ_i μ_i·(r_i + γ·P_i·v − v(s_i) + Σ_k u_k·slack_k(i)) + (1−γ)·q·v,
//
// where γ is 1 for the long-run average and q is the start. One simulated
// transition estimates a row. Rewards are scaled to [0,1], and slacks to [−1,1].

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/boxsimplex"
	"github.com/longrun-mdp/longrun/sim"
)

// A Constraint bounds the long-run average of a signal or, with a discount, its
// expected discounted sum.
type Constraint struct {
	// Name is used in errors.
	Name string
	// Signal is the known mean of each choice, as from mdp.Model.Expected.
	Signal []float64
	Bound  float64
	// AtLeast makes Bound a lower bound. By default it is an upper one.
	AtLeast bool
}

// ErrInfeasible is wrapped by the error for a constraint that no choice comes up to.
var ErrInfeasible = errors.New("no policy meets the constraints")

// slacks returns by how much each choice meets c, as a share of the signal's range.
func (c Constraint) slacks(choices int, discount float64) ([]float64, error) {
	if len(c.Signal) != choices {
		return nil, fmt.Errorf("the constraint on %q has %d numbers; give one for each of the %d choices", c.Name, len(c.Signal), choices)
	}
	least, most, bound := slices.Min(c.Signal), slices.Max(c.Signal), c.Bound*(1-discount)
	if !(most-least <= math.MaxFloat64 && math.Abs(bound) <= math.MaxFloat64) {
		return nil, fmt.Errorf("the constraint on %q has a number that is not finite", c.Name)
	}
	rounding := 1e-12 * math.Abs(bound)
	if c.AtLeast && bound-rounding > most || !c.AtLeast && bound+rounding < least {
		return nil, fmt.Errorf("%w: %q is from %v to %v a step, which cannot come to %v", ErrInfeasible, c.Name, least, most, c.Bound)
	}
	slacks := make([]float64, choices)
	if least == most {
		return slacks, nil
	}
	bound = min(max(bound, least), most)
	for choice, signal := range c.Signal {
		if slacks[choice] = (bound - signal) / (most - least); c.AtLeast {
			slacks[choice] = -slacks[choice]
		}
	}
	return slacks, nil
}

// An smdRow is a choice, with its scaled reward: the known one, or the sum of
// those drawn.
type smdRow struct {
	state, action int32
	reward        float64
}

type smdGame struct {
	space  *sim.Space
	scale  scale
	drawer *sim.Drawer
	random *rand.Rand
	rows   []smdRow
	// draws counts the samples of each choice. It is nil if rewards are known.
	draws []float64
	// slacks[k][i] is what choice i adds to constraint k.
	slacks [][]float64
	// startUpTo holds the running sums of the start's probabilities.
	startUpTo []float64
	// At each step the process returns to the start with the chance stop, which is
	// 1−γ, and to a uniform state with the chance scatter.
	stop, scatter float64
}

func newSMDGame(s sim.Simulator, drawer *sim.Drawer, opt SMDOptions) (*smdGame, error) {
	scale, err := newScale(s.Info())
	if err != nil {
		return nil, err
	}
	space := s.Space()
	g := &smdGame{space: space, scale: scale, drawer: drawer, random: rand.New(rand.NewPCG(opt.Seed, 0x7374617274))}
	g.rows = make([]smdRow, 0, space.Choices())
	for state := range space.States() {
		for action := range space.Actions(state) {
			g.rows = append(g.rows, smdRow{state: int32(state), action: int32(action)})
		}
	}
	for choice, reward := range space.Expected {
		g.rows[choice].reward = scale.toUnit(reward)
	}
	if space.Expected == nil {
		g.draws = make([]float64, len(g.rows))
	}
	for _, c := range opt.Constraints {
		slacks, err := c.slacks(len(g.rows), opt.Discount)
		if err != nil {
			return nil, err
		}
		g.slacks = append(g.slacks, slacks)
	}
	if opt.Discount > 0 {
		g.stop = 1 - opt.Discount
	}
	total := 0.0
	for _, start := range space.Start {
		total += start.Probability
		g.startUpTo = append(g.startUpTo, total)
	}
	return g, nil
}

func (g *smdGame) Size() (rows, columns int) { return len(g.rows), g.space.States() + len(g.slacks) }

func (g *smdGame) Row(choice int, to []boxsimplex.Entry) ([]boxsimplex.Entry, float64, error) {
	row := &g.rows[choice]
	next, drawn, err := g.drawer.Draw(int(row.state), int(row.action))
	if err != nil {
		return to, 0, err
	}
	reward := row.reward
	if g.draws != nil {
		reward = g.scale.toUnit(drawn)
		row.reward += reward
		g.draws[choice]++
	}
	to = append(to, boxsimplex.Entry{Column: next, Value: 1 - g.stop - g.scatter}, boxsimplex.Entry{Column: int(row.state), Value: -1})
	for k, slacks := range g.slacks {
		to = append(to, boxsimplex.Entry{Column: g.space.States() + k, Value: slacks[choice]})
	}
	return to, reward, nil
}

func (g *smdGame) Linear(to []boxsimplex.Entry) []boxsimplex.Entry {
	if g.stop > 0 {
		to = append(to, boxsimplex.Entry{Column: g.drawStart(), Value: g.stop})
	}
	if g.scatter > 0 {
		to = append(to, boxsimplex.Entry{Column: g.random.IntN(g.space.States()), Value: g.scatter})
	}
	return to
}

func (g *smdGame) drawStart() int {
	if len(g.startUpTo) == 0 {
		return 0
	}
	k, _ := slices.BinarySearch(g.startUpTo, (1-g.random.Float64())*g.startUpTo[len(g.startUpTo)-1])
	return g.space.Start[k].State
}

// meanReward returns the reward of shares μ, in the user's units.
func (g *smdGame) meanReward(shares []float64) float64 {
	mean := 0.0
	for choice, row := range g.rows {
		if g.draws != nil {
			row.reward /= max(g.draws[choice], 1)
		}
		mean += shares[choice] * row.reward
	}
	return g.scale.fromUnit(mean)
}
