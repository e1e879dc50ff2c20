package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/npz"
	"github.com/longrun-mdp/longrun/mdp"
)

// A sparseLayout is the model's own: compressed rows.
type sparseLayout struct{ *mdp.Rows }

func readSparse(a *npz.Archive, d *mdp.Data) (_ layout, err error) {
	weightKey := probabilityKey
	if a.Has(rateKey) {
		if a.Has(probabilityKey) {
			return nil, errors.New("it has both data (probabilities) and rate; keep one")
		}
		weightKey, d.Time = rateKey, mdp.Continuous
	}
	var choices, transitions int
	if d.StateStart, choices, err = readOffsets(a, stateStartKey, anyLength); err != nil {
		return nil, err
	}
	if d.RowStart, transitions, err = readOffsets(a, rowStartKey, choices+1); err != nil {
		return nil, err
	}
	const unit = "transition that indptr counts"
	next, nextErr := openVector(a, nextKey, transitions, unit)
	weight, weightErr := openVector(a, weightKey, transitions, unit)
	if err := cmp.Or(nextErr, weightErr); err != nil {
		return nil, err
	}
	if err := checkTransitionsFit(int64(transitions)); err != nil {
		return nil, err
	}
	failure := make(chan error)
	go func() {
		d.Next, nextErr = npz.Read[int32](next)
		failure <- nextErr
	}()
	d.Weight, err = npz.Read[float64](weight)
	return sparseLayout{&d.Rows}, cmp.Or(<-failure, err)
}

// readOffsets also returns the last offset.
func readOffsets(a *npz.Archive, key string, length int) ([]int64, int, error) {
	offsets, err := readKey[int64](a, key, length, "choice that state_ptr counts, and one more")
	if err != nil {
		return nil, 0, err
	}
	if len(offsets) < 2 || offsets[0] != 0 || !slices.IsSorted(offsets) || offsets[len(offsets)-1] >= math.MaxInt {
		return nil, 0, fmt.Errorf("array %q: it must hold at least two offsets, which start at 0 and never fall", key)
	}
	return offsets, int(offsets[len(offsets)-1]), nil
}

func (l sparseLayout) byChoice(x *npz.Array) ([]float64, error) {
	return readVector[float64](x, l.Choices(), "choice")
}

func (l sparseLayout) byTransition(x *npz.Array) ([]float64, error) {
	return readVector[float64](x, l.Transitions(), "transition")
}

func (l sparseLayout) actionNumbers() (numbers []code, count int) {
	numbers = make([]code, 0, l.Choices())
	for s := range l.States() {
		for action := range l.Actions(s) {
			numbers = append(numbers, code(action))
		}
		count = max(count, l.Actions(s))
	}
	return numbers, count
}
