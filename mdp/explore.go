package mdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/longrun-mdp/longrun/internal/memory"
)

// ErrTooLarge is wrapped by the error for a model that outgrows its state limit
// or the memory.
var ErrTooLarge = errors.New("the model is too large")

// Explore enumerates the states that d can reach and returns them with their
// model: state number s is states[s], in breadth-first order from d.Start.
//
// It gives up with [ErrTooLarge] on meeting more than maxStates states, or
// before the memory runs out. It calls the functions of d from one goroutine.
func Explore[S comparable](ctx context.Context, d Description[S], maxStates int) (m *Model, states []S, err error) {
	if maxStates < 1 {
		return nil, nil, fmt.Errorf("the state limit is %d; it must be at least 1", maxStates)
	}
	return explore(ctx, &d, []S{d.Start}, nil, min(maxStates, MaxStates))
}

// explore gives the first numbers to the roots, which are distinct.
func explore[S comparable](ctx context.Context, d *Description[S], roots []S, start []Start, maxStates int) (*Model, []S, error) {
	if err := d.checkProperties(); err != nil {
		return nil, nil, err
	}
	e := explorer[S]{description: d, index: newStateIndex[S](), rows: newAssembly(d.Time, rewardNames(d.Rewards))}
	if _, err := e.index.number(roots, nil); err != nil {
		return nil, nil, err
	}
	if err := e.visitAll(ctx, maxStates); err != nil {
		return nil, nil, err
	}
	states := e.index.states
	e.index = nil // frees the table before the arrays are joined
	data := e.rows.finish()
	data.Start = start
	if err := d.annotate(&data, states); err != nil {
		return nil, nil, err
	}
	m, err := New(data)
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Place = data.place(d.nameOf(states[fault.State]), fault.State, fault.Choice)
	}
	if err != nil {
		return nil, nil, err
	}
	return m, states, nil
}

type explorer[S comparable] struct {
	description *Description[S]
	index       *stateIndex[S]
	rows        *assembly

	choices Choices[S]
	// successors wait to be numbered together, which is faster than one by one.
	successors []S
	numbers    []int32
}

func (e *explorer[S]) visitAll(ctx context.Context, maxStates int) error {
	const batch, bytesBetweenChecks = 512, 4 << 20
	var checkedAt int64
	for s := 0; s < len(e.index.states); {
		for ; s < len(e.index.states) && len(e.successors) < batch; s++ {
			if err := e.visit(s); err != nil {
				return err
			}
		}
		if err := cmp.Or(e.numberSuccessors(), ctx.Err()); err != nil {
			return err
		}
		found := e.index.states
		if len(found) > maxStates {
			return fmt.Errorf("%w: it has more than %d states, such as %q; raise the limit, or bound whatever grows",
				ErrTooLarge, maxStates, e.description.nameOf(found[len(found)-1]))
		}
		held := e.rows.bytes() + int64(len(found))*int64(unsafe.Sizeof(found[0])+bytesPerIndexed)
		if held-checkedAt < bytesBetweenChecks {
			continue
		}
		// Growing the index, and joining the arrays at the end, take as much again.
		if checkedAt = held; !memory.Fits(held) {
			return fmt.Errorf("%w: the memory is running out after %d states; bound whatever grows", ErrTooLarge, len(found))
		}
	}
	return nil
}

func (e *explorer[S]) visit(s int) error {
	if err := e.description.Expand(e.index.states[s], &e.choices); err != nil {
		if fault, ok := errors.AsType[*Error](err); ok {
			fault.State = s
		}
		return err
	}
	for a, c := range e.choices.list {
		for i := range c.Outcomes {
			o := &c.Outcomes[i]
			e.successors = append(e.successors, o.Next)
			e.rows.addOutcome(o.Weight, o.Rewards)
		}
		e.rows.endChoice(a, c.Action, c.Duration, c.Rewards)
	}
	e.rows.endState()
	return nil
}

func (e *explorer[S]) numberSuccessors() (err error) {
	e.numbers, err = e.index.number(e.successors, e.numbers[:0])
	for _, next := range e.numbers {
		e.rows.next.add(next)
	}
	e.successors = e.successors[:0]
	return err
}
