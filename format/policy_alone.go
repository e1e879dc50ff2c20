package format

import (
	"cmp"
	"errors"
	"os"
	"strconv"

	"github.com/longrun-mdp/longrun/internal/npz"
	"github.com/longrun-mdp/longrun/internal/sheet"
	"github.com/longrun-mdp/longrun/mdp"
)

// ReadPolicyAlone reads a policy where there is no model. It returns the states
// and actions that the file names, as a model in which nothing moves, and the
// policy for that. The file is read twice, so it cannot be a pipe.
func ReadPolicyAlone(path string, opt Options) (*mdp.Model, mdp.Policy, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, mdp.Policy{}, inFile(path, errors.New("without a model, a policy must be an ordinary file; save it first"))
	}
	m, err := readFile(path, opt, namesInRows, namesInArrays)
	if err != nil {
		return nil, mdp.Policy{}, err
	}
	policy, err := ReadPolicyFile(path, m, opt)
	return m, policy, err
}

// A standstill collects pairs of a state and an action.
type standstill struct {
	builder mdp.Builder
	pairs   int
}

func (s *standstill) add(state, action string) {
	if choice := s.builder.Action(state, action); len(choice.Outcomes) == 0 {
		choice.To(state, 1)
		s.pairs++
	}
}

func (s *standstill) model() (*mdp.Model, error) {
	if s.pairs == 0 {
		return nil, errors.New("the policy has no rows; give each state a row with its action")
	}
	return s.builder.Build()
}

func namesInRows(source sheet.Source, opt Options) (*mdp.Model, error) {
	t, err := sheet.Open(source, opt.Decimal, func(header []string) []string { return readHeadings(header).lacks(stateRole, actionRole) })
	if err != nil {
		return nil, err
	}
	all := readHeadings(t.Header)
	stateAt, actionAt := all.index(stateRole), all.index(actionRole)
	var pairs standstill
	for t.Next() {
		state, err := sheet.Name(t.Cells[stateAt])
		if err != nil {
			return nil, nameError(t, stateAt, "", err)
		}
		action, err := sheet.Name(t.Cells[actionAt])
		if err != nil {
			return nil, nameError(t, actionAt, "", err)
		}
		pairs.add(string(state), string(action))
	}
	if err := cmp.Or(t.Err(), all.checkOnce(t, isPolicyRole)); err != nil {
		return nil, err
	}
	return pairs.model()
}

func namesInArrays(a *npz.Archive) (*mdp.Model, error) {
	x, err := a.Array(string(actionRole))
	if err != nil {
		return nil, err
	}
	actions, err := readStrings(a, x.Key, x.Len(), "row")
	var states []string
	if err == nil && a.Has(string(stateRole)) {
		states, err = readStrings(a, string(stateRole), len(actions), "entry of action")
	}
	if err != nil {
		return nil, err
	}
	var pairs standstill
	for i, action := range actions {
		if states == nil {
			pairs.add(strconv.Itoa(i), action)
		} else {
			pairs.add(states[i], action)
		}
	}
	return pairs.model()
}
