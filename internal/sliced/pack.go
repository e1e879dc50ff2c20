package sliced

// Packing touches only the rows whose action has changed. A slice stays as wide
// as the longest row that it has held, so that most new rows fit where they are.

import (
	"slices"
	"sync"

	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
)

// A Packing sums up what [Matrix.Pack] did.
type Packing struct {
	// Fastest is the largest total rate of a new row.
	Fastest float64
	// Entries counts those that it copied.
	Entries int64
	cells   int64
}

// A packer is one thread's scratch space.
type packer struct {
	*Matrix
	Packing
	kernel kernel.Packing
	rows   [pageRows]kernel.Row
	spare  []kernel.Cell
}

var packers = sync.Pool{New: func() any { return new(packer) }}

// Pack makes the matrix that of a policy.
func (a *Matrix) Pack(policy []int32) Packing {
	packing := a.Threads.Reduce(par.NewSplit(len(a.pages), a.typicalWork()), func(lo, hi int) Packing {
		p := packers.Get().(*packer)
		p.Matrix, p.Packing = a, Packing{}
		p.kernel = kernel.Packing{Next: a.Next, Weight: a.Weight, RowOf: a.rowOf, Sides: p.kernel.Sides, Offset: int32(a.withGhosts()), Rates: a.Rates}
		defer func() {
			p.Matrix, p.kernel = nil, kernel.Packing{Sides: p.kernel.Sides}
			packers.Put(p)
		}()
		for i := lo; i < hi; i++ {
			p.packPage(&a.pages[i], policy)
			p.Packing.cells += int64(len(a.pages[i].ahead.Cells) + len(a.pages[i].behind.Cells))
		}
		return p.Packing
	}, func(p, q Packing) Packing {
		return Packing{max(p.Fastest, q.Fastest), p.Entries + q.Entries, p.cells + q.cells}
	})
	entries, cells := float64(packing.Entries), float64(packing.cells)
	a.Part.Reduce(2, &entries, &cells, &packing.Fastest)
	packing.Entries, a.cells = int64(entries), int64(cells)
	return packing
}

func (p *packer) packPage(g *page, policy []int32) {
	fresh, entries := p.findFresh(g, policy)
	if len(fresh) == 0 {
		return
	}
	p.Packing.Entries += entries
	p.kernel.First, p.kernel.End = g.blockFirst, g.blockEnd
	for side := range p.kernel.Sides {
		p.kernel.Sides[side] = memory.Resize(p.kernel.Sides[side], int(entries+1))
	}
	p.kernel.Split(fresh)
	var needed [2][pageRows / lanes]int32
	var replaced [pageRows / lanes]int32
	for i := range fresh {
		f := &fresh[i]
		slice := (int(f.Number) - g.behind.First) / lanes
		needed[0][slice], needed[1][slice] = max(needed[0][slice], f.Count[0]), max(needed[1][slice], f.Count[1])
		replaced[slice]++
	}
	for side, s := range [...]*kernel.Slices{kernel.Ahead: &g.ahead, kernel.Behind: &g.behind} {
		if p.fit(s, needed[side][:], replaced[:]); len(s.Cells) > 0 {
			p.kernel.Place(fresh, side, s)
		}
	}
	for i := range fresh {
		if total := float64(fresh[i].Total); total > p.Fastest {
			p.Fastest = total
		}
	}
}

// findFresh lists the rows of a page whose action has changed. It goes through all
// of them at each step, so that the waits for memory overlap.
func (p *packer) findFresh(g *page, policy []int32) (fresh []kernel.Row, entries int64) {
	first, last, count := g.behind.First, p.States()-1, 0
	held := p.action[first:g.behind.End()]
	for i, old := range held {
		state := min(first+i, last)
		if p.stateOf != nil {
			state = int(p.stateOf[state])
		}
		f, action := &p.rows[count%pageRows], policy[state]
		f.Number, f.State, f.Lo, held[i] = int32(first+i), int32(state), int64(action), action
		count += int(uint32((action^old)|-(action^old)) >> 31)
	}
	fresh = p.rows[:count]
	for i := range fresh {
		fresh[i].Lo += p.StateStart[fresh[i].State]
	}
	for i := range fresh {
		f := &fresh[i]
		c := f.Lo
		if f.Lo, f.Hi, f.Scale, f.Total = p.RowStart[c], p.RowStart[c+1], p.Scale, 0; p.Duration != nil {
			f.Scale /= p.Duration[c]
		}
		entries += f.Hi - f.Lo
	}
	return fresh, entries
}

// fit gives each slice the width needed, and no less than it has unless all its
// rows are replaced.
func (p *packer) fit(s *kernel.Slices, needed, replaced []int32) {
	needed, changed, total := needed[:len(s.Start)-1], false, 0
	for i := range needed {
		width := s.Start[i+1] - s.Start[i]
		if replaced[i] < lanes {
			needed[i] = max(needed[i], width)
		}
		changed, total = changed || needed[i] != width, total+int(needed[i])
	}
	if !changed {
		return
	}
	old := s.Cells
	if total <= cap(old) {
		p.spare = append(p.spare[:0], old...)
		old, s.Cells = p.spare, s.Cells[:total]
	} else {
		s.Cells = p.arena.take(total + min(len(old), total/4))[:total]
	}
	from := int32(0)
	for i, width := range needed {
		to, end := s.Cells[s.Start[i]:][:width], s.Start[i+1]
		if replaced[i] < lanes {
			// An entry of rate zero must still point where no other thread writes.
			here := int32(s.First + lanes*i)
			for k := copy(to, old[from:end]); k < len(to); k++ {
				to[k] = kernel.Cell{Next: [lanes]int32{here, here, here, here, here, here, here, here}}
			}
		}
		from, s.Start[i+1] = end, s.Start[i]+width
	}
}

// An arena hands out cells from a few large arrays, which get huge pages.
type arena struct {
	sync.Mutex
	free  []kernel.Cell
	chunk int
}

func (a *arena) take(n int) []kernel.Cell {
	a.Lock()
	defer a.Unlock()
	if len(a.free) < n {
		a.free = memory.Make[kernel.Cell](max(n, a.chunk))
	}
	taken := slices.Clip(a.free[:n])
	a.free = a.free[n:]
	return taken
}
