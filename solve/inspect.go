package solve

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/mdp"
)

// Inspect describes the graph of a model. It fails only if ctx ends.
func Inspect(ctx context.Context, m *mdp.Model) (*Structure, error) {
	if m == nil || m.States() < 1 {
		return nil, errNoModel
	}
	ends, err := graph.FindEndComponents(ctx, &m.Rows)
	if err != nil {
		return nil, err
	}
	roots := make([]int32, len(m.Start))
	for i, start := range m.Start {
		roots[i] = int32(start.State)
	}
	distance, err := graph.Graph{Rows: &m.Rows}.Distances(ctx, roots)
	if err != nil {
		return nil, err
	}
	periods := slices.Repeat([]int{1}, ends.Count)
	if m.Time != mdp.Continuous {
		if periods, err = (graph.Graph{Rows: &m.Rows, Dropped: ends.Outside}).Periods(ctx, ends.Partition); err != nil {
			return nil, err
		}
	}
	s := &Structure{Transient: m.States(), WeaklyCommunicating: ends.Count == 1, Deterministic: isDeterministic(m)}
	for _, d := range distance {
		if d != graph.None {
			s.Reachable++
		}
	}
	members, bySize := ends.Members(), make([]int, ends.Count)
	for k := range bySize {
		bySize[k] = k
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(len(members.At(b)), len(members.At(a))) })
	for _, k := range bySize {
		s.EndComponents, s.Periods = append(s.EndComponents, len(members.At(k))), append(s.Periods, periods[k])
		s.Transient -= len(members.At(k))
	}
	s.Communicating = ends.Count == 1 && s.Transient == 0
	return s, nil
}

var errNoModel = errors.New("there is no model; make one with a Builder, Explore or New")

func isDeterministic(m *mdp.Model) bool {
	for c := range m.Choices() {
		next, _ := m.Row(c)
		if slices.ContainsFunc(next, func(t int32) bool { return t != next[0] }) {
			return false
		}
	}
	return true
}
