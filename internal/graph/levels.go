package graph

import (
	"context"
	"runtime"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
)

// Levels lists the states by the fewest steps that lead to them from a root. The
// list depends on the graph and hardly on the numbering, and keeps neighbours close.
type Levels struct {
	// Level i is States[Ends[i-1]:Ends[i]].
	States, Ends []int32
	// Reached counts the states that the given root reaches, and Missed those that no root does.
	Reached, Missed int
}

// FindLevels searches breadth first from a root, then from the first few states
// that are still missing. What none of them reaches is one last level.
func FindLevels(ctx context.Context, rows *mdp.Rows, root int32) (*Levels, error) {
	n := rows.States()
	l, seen := &Levels{States: make([]int32, 0, n)}, make([]bool, n)
	const mostRoots = 8
	for i := 0; i < mostRoots && len(l.States) < n; i++ {
		if i > 0 {
			root = int32(slices.Index(seen, false))
		}
		from := len(l.States)
		l.States, seen[root] = append(l.States, root), true
		for from < len(l.States) {
			end := len(l.States)
			l.Ends = append(l.Ends, int32(end))
			for ; from < end; from = min(from+levelBatch, end) {
				if len(l.States) < n {
					l.States = appendUnseen(l.States, l.States[from:min(from+levelBatch, end)], rows, seen)
				}
				if (end-from > levelBatch || len(l.Ends)%256 == 0) && ctx.Err() != nil {
					return nil, ctx.Err()
				}
			}
		}
		if i == 0 {
			l.Reached = len(l.States)
		}
	}
	if l.Missed = n - len(l.States); l.Missed > 0 {
		for s, met := range seen {
			if !met {
				l.States = append(l.States, int32(s))
			}
		}
		l.Ends = append(l.Ends, int32(n))
	}
	return l, nil
}

const levelBatch = 32

// appendUnseen touches a batch of rows before it reads any, so that the waits for memory overlap.
func appendUnseen(list, batch []int32, rows *mdp.Rows, seen []bool) []int32 {
	var bounds [levelBatch][2]int64
	for i, s := range batch {
		bounds[i] = [2]int64{rows.RowStart[rows.StateStart[s]], rows.RowStart[rows.StateStart[s+1]]}
	}
	var touched int32
	for _, b := range bounds[:len(batch)] {
		for k := b[0]; k < min(b[1], b[0]+128); k += 16 {
			touched |= rows.Next[k]
		}
	}
	runtime.KeepAlive(touched)
	for _, b := range bounds[:len(batch)] {
		list = appendNew(list, rows.Next[b[0]:b[1]], seen)
	}
	return list
}

// appendNew is a function of its own so that its loop stays in registers. The list has room.
//
//go:noinline
func appendNew(list, next []int32, seen []bool) []int32 {
	count, list := len(list), list[:cap(list)]
	for _, t := range next {
		if !seen[t] {
			list[count], seen[t] = t, true
			count++
		}
	}
	return list[:count]
}

// Widest returns the size of the largest level.
func (l *Levels) Widest() int {
	widest, from := int32(0), int32(0)
	for _, end := range l.Ends {
		widest, from = max(widest, end-from), end
	}
	return int(widest)
}

// IsFlat reports whether the levels are no wider than those of a grid in two dimensions.
func (l *Levels) IsFlat() bool {
	widest := l.Widest()
	return widest*widest <= 16*len(l.States)
}
