package search

// Many models let an action decide where chance starts from: the stock after an order,
// the machine after a repair. Choices with the same such afterstate have the same row.
// Improvement then reads one row of each kind, and of a choice only its reward.
//
// Rows are compared by a hash. Were two to collide, the search would be misled, but
// not the checker.

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

type afterstates struct {
	// of is by choice. rows has a choice of each afterstate, with a state that it leads to.
	of   []int32
	rows []kernel.Pair
}

type sharing struct {
	// after is nil unless rows are shared, and sought is true once that is known.
	after  *afterstates
	sought bool
	// expected is the discounted mean of h after each afterstate.
	expected []float64
}

// sharesRows reports whether a pass is to go by afterstates. Their means are rounded
// at the size of h, not of its differences, so the last digits are left to plain passes.
func (s *Search) sharesRows(spread float64) bool {
	suits := s.choices >= 8*s.states && s.transitions > 1<<17 && s.part == nil && !s.timed() && s.Only != Sweeps
	if suits && !s.sought && !s.cold && !s.isScreened(spread) {
		if s.sought = true; rowsRepeat(&s.problem.Rows) {
			s.after, s.Work = findAfterstates(&s.problem.Rows, s.Threads), s.Work+s.passWork()
		}
	}
	return suits && s.after != nil && s.base == nil && s.narrowest > 0x1p-42*spread
}

func hashRow(rows *mdp.Rows, choice int) (hash uint64) {
	next, weight := rows.Row(choice)
	for k, w := range weight[:len(next)] {
		high, low := bits.Mul64(math.Float64bits(w)^0xa0761d6478bd642f, (uint64(next[k])+1)*0x9e3779b97f4a7c15)
		hash += high ^ low
	}
	return hash
}

// rowsRepeat guesses whether rows occur more than a few times. If each occurs m
// times, 4·√choices draws meet about 8·(m − 1) rows twice.
func rowsRepeat(rows *mdp.Rows) bool {
	draws, twice := 4*int(math.Sqrt(float64(rows.Choices()))), 0
	rng, hashes := rand.New(rand.NewPCG(1, 1)), make([]uint64, draws)
	for i := range hashes { // one draw from each stretch, so no choice comes twice
		stretch := max(rows.Choices()/draws, 1)
		hashes[i] = hashRow(rows, (i*stretch+rng.IntN(stretch))%rows.Choices())
	}
	met := make(map[uint64]int32, draws)
	for _, hash := range hashes {
		met[hash]++
		twice += bit(met[hash] == 2)
	}
	return twice >= 24
}

// findAfterstates returns nil if they number more than a third of the choices.
func findAfterstates(rows *mdp.Rows, threads par.Threads) *afterstates {
	const chunk = 1 << 17
	a, hashes := &afterstates{of: memory.Make[int32](rows.Choices())}, make([]uint64, chunk)
	var known hashTable
	for first := 0; first < len(a.of); first += chunk {
		hashes = hashes[:min(chunk, len(a.of)-first)]
		threads.For(par.NewSplit(len(hashes), rows.RowStart[first+len(hashes)]-rows.RowStart[first]), func(lo, hi int) {
			for i := lo; i < hi; i++ {
				hashes[i] = hashRow(rows, first+i)
			}
		})
		for i, hash := range hashes {
			if a.of[first+i] = known.number(hash); len(known.hashes) > len(a.rows) {
				a.rows = append(a.rows, kernel.Pair{Choice: int32(first + i), State: rows.Next[rows.RowStart[first+i]]})
			}
		}
		if 3*len(a.rows) > len(a.of) {
			return nil
		}
	}
	return a
}

// A hashTable numbers hashes in the order met, several times faster than a map.
type hashTable struct {
	hashes []uint64
	// slots hold a number plus one.
	slots []int32
}

func (t *hashTable) number(hash uint64) int32 {
	if 4*len(t.hashes) >= len(t.slots) {
		old := t.hashes
		t.hashes, t.slots = make([]uint64, 0, len(t.slots)+256), make([]int32, max(4*len(t.slots), 1024))
		for _, known := range old {
			t.number(known)
		}
	}
	for at := hash; ; at++ {
		slot := &t.slots[at&uint64(len(t.slots)-1)]
		if *slot == 0 {
			t.hashes = append(t.hashes, hash)
			*slot = int32(len(t.hashes))
		}
		if t.hashes[*slot-1] == hash {
			return *slot - 1
		}
	}
}

// expect sets the mean of h after each afterstate.
func (s *Search) expect() {
	rows := s.after.rows
	s.expected = memory.Resize(s.expected, len(rows))
	s.Threads.For(par.NewSplit(len(rows), int64(len(rows))*s.rowWork), func(lo, hi int) {
		m := s.newImprover(s.h)
		defer m.release()
		m.evaluate.Sign, m.evaluate.Leak = 0, -m.problem.Discount
		m.evaluate.Run(s.expected[lo:hi], rows[lo:hi])
	})
	s.Work += int64(len(rows)) * s.rowWork
}

// improveByAfterstates is improveAll, given the means.
func (m *improver) improveByAfterstates(lo, hi int) {
	starts, expected, sign, extent := m.problem.StateStart, m.expected, m.sign, m.Interval
	for state := lo; state < hi; state++ {
		of, reward := m.after.of[starts[state]:starts[state+1]], m.reward[starts[state]:]
		held := sign*reward[m.Policy[state]] + expected[of[m.Policy[state]]]
		action, best := bestAfter(of, reward, expected, sign, held+m.noise(held, m.h[state]))
		if action < 0 {
			best = held
		} else {
			m.Policy[state] = int32(action)
			m.countChange(int32(state), best-held)
		}
		if m.residual[state] = best - m.h[state]; !(m.residual[state] >= extent.Lower && m.residual[state] <= extent.Upper) {
			widen(&extent, m.residual[state])
		}
	}
	m.Interval = extent
	m.work += 3 * (starts[hi] - starts[lo])
}

// bestAfter returns the best action that is worth more than a bar, or −1.
func bestAfter(of []int32, reward, expected []float64, sign, bar float64) (action int, best float64) {
	action, reward = -1, reward[:len(of)]
	for a, after := range of {
		if worth := sign*reward[a] + expected[after]; worth > bar {
			action, bar = a, worth
		}
	}
	return action, bar
}
