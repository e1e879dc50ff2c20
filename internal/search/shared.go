package search

// What differs when the rows are shared among ranks. Sweeps, single-precision
// Krylov, look-ahead, value iteration and rebasing run as in one process, on counts
// and extents of the whole model, so that every rank takes the same branch. The
// rest needs all rows in one place, and a search that would turn to it ends instead.

import (
	"context"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/partition"
	"github.com/longrun-mdp/longrun/internal/sliced"
)

// size counts the whole model.
type size struct{ states, choices, transitions int }

func (s *Search) measure() {
	p := s.problem
	if s.part = p.Part; s.part == nil {
		s.size = size{p.States(), p.Choices(), p.Transitions()}
	} else {
		s.size = size{s.part.States, s.part.Choices, s.part.Transitions}
	}
	s.rowWork = int64(4 + s.transitions/s.choices)
}

// CheckWork is about the cost of having the vector checked.
func (s *Search) CheckWork() int64 { return int64(s.transitions + 4*s.choices) }

// withGhosts extends h or base, which have the room.
func (s *Search) withGhosts(own []float64) []float64 { return own[:s.part.Length(len(own))] }

// fill refreshes the ghosts of h or base, and returns it with them.
func (s *Search) fill(own []float64) []float64 {
	partition.Fill(s.part, s.withGhosts(own), nil)
	return s.withGhosts(own)
}

// pooled sums up a pass over all ranks.
func (s *Search) pooled(m improvement) improvement {
	if s.part == nil {
		return m
	}
	changed, work, listed, below := float64(m.changed), float64(m.work), float64(m.listed), -m.Lower
	s.part.Reduce(3, &changed, &work, &listed, &below, &m.Upper, &m.gained)
	m.changed, m.work, m.listed, m.Lower, m.front = int(changed), int64(work), int(listed), -below, nil
	return m
}

// arrangePart orders the rank's own states, outward from its best one.
func (s *Search) arrangePart(ctx context.Context) {
	own, rows := len(s.h), s.problem.Rows
	// To the search of levels, ghosts are states without choices.
	ghosts := slices.Repeat(rows.StateStart[own:], s.part.Length(own)-own)
	rows.StateStart = slices.Concat(rows.StateStart, ghosts)
	found, _ := graph.FindLevels(context.WithoutCancel(ctx), &rows, int32(max(0, slices.Index(s.h, slices.Max(s.h)))))
	s.levels = &graph.Levels{States: make([]int32, 0, own)}
	from := int32(0)
	for _, end := range found.Ends {
		before := len(s.levels.States)
		for _, state := range found.States[from:end] {
			if int(state) < own {
				s.levels.States = append(s.levels.States, state)
			}
		}
		if from = end; len(s.levels.States) > before {
			s.levels.Ends = append(s.levels.Ends, int32(len(s.levels.States)))
		}
	}
	s.sliced, s.Work, s.double = nil, s.Work+s.passWork(), s.part.Any(s.part.Length(own) > sliced.MaxStates)
}

// outOfMethods tells whether a shared search has nothing left to try. Value
// iteration, which no analysis of the graph protects here, ends once a long run of
// rounds has hardly narrowed the estimate.
func (s *Search) outOfMethods(p *progress) bool {
	const longRun = 10_000
	if s.part == nil || s.Only != Sweeps {
		return s.part != nil && s.double
	}
	if p.sinceBest++; s.Estimate.Width() < 0.99*p.best {
		p.best, p.sinceBest = s.Estimate.Width(), 0
	}
	return p.sinceBest > longRun
}
