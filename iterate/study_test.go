package iterate

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/solve"
)

func TestRunKeepsTheRowsBeforeAStop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := must(NewStudy(ctx, twoStates(), solve.Options{}))
	steps := must(s.Noisy(ctx, nil, Errors{0.5, 0.25}, true, 1))
	steps.Done = func(k int, _, _ []float64) (bool, error) {
		if k == 3 {
			cancel()
		}
		return false, nil
	}
	rows, err := s.Run(ctx, steps, 10, math.NaN())
	if len(rows) != 3 || !errors.Is(err, context.Canceled) {
		t.Fatalf("%d rows and %v", len(rows), err)
	}
	for i, want := range []float64{0.5, 0.25, 0.25} {
		near(t, "δ", rows[i].Delta, want, 1e-12)
	}
}

func TestStudyRefusesBadSettings(t *testing.T) {
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := NewStudy(t.Context(), twoStates(), solve.Options{Discount: bad}); err == nil {
			t.Errorf("the discount %v is accepted", bad)
		}
		if _, err := must(NewStudy(t.Context(), twoStates(), solve.Options{})).Noisy(t.Context(), Errors{1, bad}, nil, false, 1); err == nil {
			t.Errorf("the error %v is accepted", bad)
		}
	}
}
