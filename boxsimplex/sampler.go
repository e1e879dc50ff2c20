package boxsimplex

// Estimates of an explicit game. A vector with ℓ1 norm ρ is estimated by one
// entry, drawn in proportion to its size and stretched to ±ρ. With ρ the largest
// norm of a row, ‖gx‖ ≤ ρ + ‖b‖₁ and a payoff is at most Rρ + ‖c‖∞.

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A lottery draws the entries of one vector.
type lottery struct {
	entries []Entry
	// upTo[k] is the ℓ1 norm of entries[:k+1].
	upTo []float64
}

func newLottery(entries []Entry) lottery {
	l, norm := lottery{entries, make([]float64, len(entries))}, 0.0
	for k, e := range entries {
		norm += math.Abs(e.Value)
		l.upTo[k] = norm
	}
	return l
}

func (l *lottery) norm() float64 {
	if len(l.upTo) == 0 {
		return 0
	}
	return l.upTo[len(l.upTo)-1]
}

func (l *lottery) draw(random *rand.PCG, to []Entry) []Entry {
	norm := l.norm()
	if norm == 0 {
		return to
	}
	k, _ := slices.BinarySearch(l.upTo, float64(random.Uint64()>>11+1)*0x1p-53*norm)
	return append(to, Entry{l.entries[k].Column, math.Copysign(norm, l.entries[k].Value)})
}

type gameSampler struct {
	game     *Game
	rows     []lottery
	linear   lottery
	variance Variance
	random   rand.PCG
}

func newGameSampler(g *Game, seed uint64) *gameSampler {
	s := &gameSampler{game: g, rows: make([]lottery, len(g.M)), linear: newLottery(Dense([][]float64{g.B})[0])}
	s.random.Seed(seed, 0x656e7472696573)
	for i, row := range g.M {
		s.rows[i] = newLottery(row)
		length := s.rows[i].norm() + s.linear.norm()
		s.variance.Move = max(s.variance.Move, length*length)
		s.variance.Payoff = max(s.variance.Payoff, g.Radius*s.rows[i].norm()+math.Abs(g.offset(i)))
	}
	return s
}

func (s *gameSampler) Size() (rows, columns int) { return len(s.rows), s.game.Columns }

func (s *gameSampler) Row(row int, to []Entry) ([]Entry, float64, error) {
	return s.rows[row].draw(&s.random, to), s.game.offset(row), nil
}

func (s *gameSampler) Linear(to []Entry) []Entry { return s.linear.draw(&s.random, to) }

// columnStep is a practical ηx: a share of the one that balances the regret of
// crossing the box against that of the noise.
func (s *gameSampler) columnStep(steps int64) float64 {
	const share = 0.3
	if s.variance.Move == 0 {
		return 0
	}
	return share * s.game.Radius * math.Sqrt(float64(s.game.Columns)/float64(steps)) / math.Sqrt(s.variance.Move)
}
