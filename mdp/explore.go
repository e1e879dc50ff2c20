package mdp

import (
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
		return nil, nil, fmt.Errorf("the start state: %w", err)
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

	// Buffers for the state being visited.
	choices    Choices[S]
	successors []S
	numbers    []int32
}

func (e *explorer[S]) visitAll(ctx context.Context, maxStates int) error {
	const bytesBetweenChecks = 4 << 20
	var checkedAt int64
	for s := 0; s < len(e.index.states); s++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		if err := e.visit(s); err != nil {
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

func (e *explorer[S]) visit(s int) (err error) {
	state := e.index.states[s]
	if err := e.description.Expand(state, &e.choices); err != nil {
		if fault, ok := errors.AsType[*Error](err); ok {
			fault.State = s
		}
		return err
	}
	e.successors = e.successors[:0]
	for _, c := range e.choices.list {
		for i := range c.Outcomes {
			e.successors = append(e.successors, c.Outcomes[i].Next)
		}
	}
	if e.numbers, err = e.index.number(e.successors, e.numbers[:0]); err != nil {
		return &Error{s, -1, -1, statePlace(e.description.nameOf(state)), "a successor: " + err.Error()}
	}
	next := e.numbers
	for a, c := range e.choices.list {
		for i := range c.Outcomes {
			e.rows.addTransition(next[i], c.Outcomes[i].Weight, c.Outcomes[i].Rewards)
		}
		next = next[len(c.Outcomes):]
		e.rows.endChoice(c.nameAt(a), c.Action != "", c.Duration, c.Rewards)
	}
	e.rows.endState()
	return nil
}
