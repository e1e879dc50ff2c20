package boxsimplex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomGame(rows, columns int, seed uint64) *Game {
	random := rand.New(rand.NewPCG(seed, 1))
	vector := func(n int, size float64) []float64 {
		v := make([]float64, n)
		for i := range v {
			v[i] = size * (2*random.Float64() - 1)
		}
		return v
	}
	matrix := make([][]float64, rows)
	for i := range matrix {
		matrix[i] = vector(columns, 2/float64(columns))
	}
	return &Game{M: Dense(matrix), Columns: columns, B: vector(columns, 0.2/float64(columns)), C: vector(rows, 0.5), Radius: 1}
}

// A recorder remembers the two rows of the last step, and all that was drawn for them.
type recorder struct {
	Sampler
	rows    []int
	entries [][]Entry
	offsets []float64
}

func (r *recorder) Row(row int, to []Entry) ([]Entry, float64, error) {
	entries, offset, err := r.Sampler.Row(row, to)
	r.rows, r.entries, r.offsets = append(r.rows, row), append(r.entries, slices.Clone(entries)), append(r.offsets, offset)
	return entries, offset, err
}

func (r *recorder) Linear(to []Entry) []Entry {
	to = r.Sampler.Linear(to)
	r.entries[1] = slices.Clone(to)
	return to
}

// The dense method of the textbook is fed the same samples. The large baseline
// makes Σw drift, so that the weights are rescaled hundreds of times.
func TestLazyAveragesMatchDenseOnes(t *testing.T) {
	const rows, columns, steps = 11, 4, 200_000
	g := randomGame(rows, columns, 1)
	for _, baseline := range []float64{0, 3, -3} {
		r := &recorder{Sampler: newGameSampler(g, 1)}
		stage := Stage{Box: g.box(0.05), RowStep: 0.003, Baseline: baseline}
		d, err := newDescent(r, stage)
		if err != nil {
			t.Fatal(err)
		}
		x, logY := make([]float64, columns), make([]float64, rows)
		want := make([]float64, columns+rows)
		for range steps {
			r.rows, r.entries, r.offsets = r.rows[:0], r.entries[:0], r.offsets[:0]
			if err := d.step(stage.RowStep*rows, baseline); err != nil {
				t.Fatal(err)
			}
			for i, value := range append(slices.Clone(x), softmax(logY)...) {
				want[i] += value / steps
			}
			payoff := r.offsets[0] - baseline
			for _, e := range r.entries[0] {
				payoff += e.Value * x[e.Column]
			}
			logY[r.rows[0]] += stage.RowStep * rows * payoff
			for _, e := range r.entries[1] {
				x[e.Column] -= 0.05 * e.Value
			}
			for j := range x {
				x[j] = min(max(x[j], -1), 1)
			}
		}
		got := d.average(baseline)
		for i, value := range append(got.X, got.Y...) {
			if math.Abs(value-want[i]) > 1e-9 {
				t.Errorf("baseline %v: average %d is %v, want %v", baseline, i, value, want[i])
			}
		}
	}
}

func softmax(logs []float64) []float64 {
	y, top, total := make([]float64, len(logs)), slices.Max(logs), 0.0
	for i, l := range logs {
		y[i] = math.Exp(l - top)
		total += y[i]
	}
	for i := range y {
		y[i] /= total
	}
	return y
}

func TestRowsAreDrawnByWeight(t *testing.T) {
	weights := []float64{0.1, 0, 0.25, 0.6, 0.05}
	s, counts := newSimplex(len(weights), weights), make([]float64, len(weights))
	const grid = 1 << 16
	for k := range uint64(grid) {
		counts[s.draw(k<<48+1<<47)]++
	}
	for i, w := range weights {
		if math.Abs(counts[i]-w*grid) > 1 {
			t.Errorf("row %d was drawn %v times, want %v", i, counts[i], w*grid)
		}
	}
	if last := s.draw(math.MaxUint64); last != 4 {
		t.Errorf("the largest word draws row %d, want 4", last)
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	g := randomGame(20, 5, 1)
	sampler := newGameSampler(g, 1)
	allocations := func(steps int64) float64 {
		return testing.AllocsPerRun(3, func() {
			if _, err := Descend(t.Context(), sampler, Stage{Steps: steps, Box: g.box(0.01), RowStep: 0.001, Baseline: 5}); err != nil {
				t.Fatal(err)
			}
		})
	}
	if short, long := allocations(10), allocations(100_000); long != short {
		t.Errorf("10 steps allocate %v times, and 100,000 steps %v times", short, long)
	}
}

// A fixedSampler has one row and one column, and always gives the same answer.
type fixedSampler struct {
	entry  Entry
	offset float64
	err    error
}

func (fixedSampler) Size() (int, int)          { return 1, 1 }
func (fixedSampler) Linear(to []Entry) []Entry { return to }
func (f fixedSampler) Row(_ int, to []Entry) ([]Entry, float64, error) {
	return append(to, f.entry), f.offset, f.err
}

func TestDescendRefusesBadSamplesAndStages(t *testing.T) {
	box := []Side{{-1, 1, 0.1}}
	for _, s := range []fixedSampler{{entry: Entry{1, 1}}, {entry: Entry{-1, 1}}, {entry: Entry{0, math.Inf(1)}}, {offset: math.NaN()}, {err: errors.New("broken")}} {
		if a, err := Descend(t.Context(), s, Stage{Steps: 5, Box: box}); err == nil || a.Steps != 0 || a.Y[0] != 1 {
			t.Errorf("%+v gives %+v and the error %v", s, a, err)
		}
	}
	for _, stage := range []Stage{
		{}, {Box: []Side{{1, -1, 0}}}, {Box: []Side{{0, 1, -1}}}, {Box: box, RowStep: math.NaN()},
		{Box: box, X: []float64{1, 2}}, {Box: box, Y: []float64{-1}}, {Box: box, Y: []float64{math.NaN()}}, {Box: box, Y: []float64{}},
	} {
		if _, err := Descend(t.Context(), fixedSampler{}, stage); err == nil {
			t.Errorf("%+v is accepted", stage)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Descend(ended, fixedSampler{}, Stage{Steps: math.MaxInt64, Box: box}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gives the error %v", err)
	}
}

func TestScheduleSpendsEveryStep(t *testing.T) {
	for _, steps := range []int64{1, 11, 12345, math.MaxInt64} {
		var total int64
		for _, length := range Schedule(steps, 1) {
			if total += length; length < 1 {
				t.Errorf("%d steps have a stage of %d", steps, length)
			}
		}
		if total != steps {
			t.Errorf("%d steps are cut into %d", steps, total)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, rows := range []int{16, 1024, 1 << 17} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			g := randomGame(rows, 8, 1)
			sampler := newGameSampler(g, 1)
			stage := Origin(rows, 8, 0, 1).Restart(int64(b.N), g.box(sampler.columnStep(int64(b.N))), 1)
			b.ReportAllocs()
			b.ResetTimer()
			if _, err := Descend(b.Context(), sampler, stage); err != nil {
				b.Fatal(err)
			}
		})
	}
}
