package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
)

// defaultBatch lets a simulator that takes a millisecond a draw reply well
// within the default timeout.
const defaultBatch = 10_000

// A catalogue numbers distinct names.
type catalogue struct {
	names []name
	index map[string]int
}

func newCatalogue(list names, noun string) (catalogue, error) {
	c := catalogue{index: make(map[string]int, list.count)}
	for i := range list.count {
		if n := list.at(i); c.add(n) != i {
			return c, fmt.Errorf("it lists the %s %q twice", noun, n.text)
		}
	}
	return c, nil
}

func (c *catalogue) add(n name) int {
	i, met := c.index[n.text]
	if !met {
		i = len(c.names)
		c.index[n.text], c.names = i, append(c.names, n)
	}
	return i
}

func (c *catalogue) find(n name, noun string) (int, error) {
	i, ok := c.index[n.text]
	if !ok {
		return 0, fmt.Errorf("the %s %.100q is not among the handshake's %ss, which run from %q to %q",
			noun, n.text, noun, c.names[0].text, c.names[len(c.names)-1].text)
	}
	return i, nil
}

func (c *catalogue) texts() []string {
	texts := make([]string, len(c.names))
	for i, n := range c.names {
		texts[i] = n.text
	}
	return texts
}

// A declaration is a checked handshake, with the caller's overrides.
type declaration struct {
	info            Info
	states, actions catalogue
	// everyKind is 0, 1, 2... for all actions. kinds is by state, or nil if not declared.
	everyKind []int32
	kinds     [][]int32
	// values is by variable, then state. An entry is nil if not declared.
	values   [][]number
	expected [][]number
	// start is nil if neither side names one.
	start *name
	batch int64
}

func newDeclaration(h *handshake, o Overrides) (d *declaration, err error) {
	if h.Protocol != ProtocolVersion {
		return nil, wrongVersion(h.Protocol)
	}
	d = &declaration{start: h.Start, expected: h.ExpectedRewards, batch: defaultBatch}
	if h.Batch != nil {
		if !h.Batch.wholeWithin(1, MaxCount) {
			return nil, fmt.Errorf(`"batch" is %v; it must be a whole number from 1 to %d`, *h.Batch, int64(MaxCount))
		}
		d.batch = int64(*h.Batch)
	}
	if err := d.readChoices(h); err != nil {
		return nil, err
	}
	if err := d.readVariables(h); err != nil {
		return nil, err
	}
	if d.info.RewardRange, err = readRange(h.RewardRange, `"reward_range"`); err != nil {
		return nil, err
	}
	if h.RewardRange != nil {
		d.info.RewardRange = withWidth(d.info.RewardRange)
	}
	d.info.Minimize = h.Minimize
	if err := o.apply(&d.info); err != nil {
		return nil, err
	}
	if o.Start != "" {
		d.start = &name{text: o.Start}
	}
	if d.start != nil && h.States.given {
		state, err := d.states.find(*d.start, "state")
		if err != nil {
			return nil, fmt.Errorf("the start: %w", err)
		}
		d.start = &d.states.names[state]
	}
	return d, nil
}

func (d *declaration) readChoices(h *handshake) (err error) {
	if !h.Actions.given {
		return errors.New(`the handshake needs "actions": the names of all actions, or their number`)
	}
	if d.states, err = newCatalogue(h.States, "state"); err != nil {
		return err
	}
	if d.actions, err = newCatalogue(h.Actions, "action"); err != nil {
		return err
	}
	d.info.States, d.info.Actions = h.States.count, d.actions.texts()
	for kind := range h.Actions.count {
		d.everyKind = append(d.everyKind, int32(kind))
	}
	if err := d.checkByState(h.StateActions != nil, len(h.StateActions), `"state_actions"`); err != nil {
		return err
	}
	for state, list := range h.StateActions {
		if d.info.Choices += list.count; d.info.Choices > MaxProgramSize {
			return errTooManyChoices
		}
		kinds, err := d.kindsNamed(list, d.everyKind)
		if err != nil {
			return fmt.Errorf(`"state_actions" of state %q: %w`, d.states.names[state].text, err)
		}
		d.kinds = append(d.kinds, kinds)
	}
	return d.checkByState(d.expected != nil, len(d.expected), `"expected_rewards"`)
}

var errTooManyChoices = fmt.Errorf("%w: a program may have %d state-action pairs", mdp.ErrTooLarge, MaxProgramSize)

func (d *declaration) checkByState(given bool, entries int, field string) error {
	if given && (entries != d.info.States || entries == 0) {
		return fmt.Errorf(`%s has %d entries, and "states" has %d; give one for each state`, field, entries, d.info.States)
	}
	return nil
}

func (d *declaration) readVariables(h *handshake) error {
	named := map[string]bool{}
	for _, v := range h.Variables {
		if v.Name == "" || named[v.Name] {
			return fmt.Errorf(`a variable has the name %q; give each a "name" of its own`, v.Name)
		}
		named[v.Name] = true
		span, err := readRange(v.Range, fmt.Sprintf("the range of variable %q", v.Name))
		if err != nil {
			return err
		}
		if err := d.checkByState(v.Values != nil, len(v.Values), fmt.Sprintf("variable %q", v.Name)); err != nil {
			return err
		}
		if v.Range == nil && v.Values != nil {
			span = mdp.Interval{Lower: float64(slices.Min(v.Values)), Upper: float64(slices.Max(v.Values))}
		}
		d.info.Variables, d.values = append(d.info.Variables, Variable{v.Name, span}), append(d.values, v.Values)
	}
	return nil
}

func readRange(ends []number, what string) (mdp.Interval, error) {
	if ends == nil {
		return mdp.Interval{}, nil
	}
	if len(ends) != 2 || ends[0] > ends[1] {
		return mdp.Interval{}, fmt.Errorf("%s must be [lowest, highest]", what)
	}
	return mdp.Interval{Lower: float64(ends[0]), Upper: float64(ends[1])}, nil
}

// kindsNamed looks up a list of actions. Without a list it returns the usual ones.
func (d *declaration) kindsNamed(list names, usual []int32) ([]int32, error) {
	if !list.given {
		return usual, nil
	}
	var kinds []int32
	listed := map[int]bool{}
	for i := range list.count {
		kind, err := d.actions.find(list.at(i), "action")
		if err != nil {
			return nil, err
		}
		if listed[kind] {
			return nil, fmt.Errorf("it lists the action %q twice", list.at(i).text)
		}
		kinds, listed[kind] = append(kinds, int32(kind)), true
	}
	return kinds, nil
}

// kindsOf returns the actions that the handshake gives a state.
func (d *declaration) kindsOf(state int) []int32 {
	if d.kinds == nil {
		return d.everyKind
	}
	return d.kinds[state]
}

// space lays out the declared states and actions for batches.
func (d *declaration) space() (*Space, error) {
	if d.info.States == 0 {
		return nil, errors.New(`for batches, the handshake needs "states": the names of all states, or their number`)
	}
	if d.kinds == nil && len(d.everyKind) > MaxProgramSize/d.info.States {
		return nil, errTooManyChoices
	}
	s := &Space{StateStart: []int64{0}, Start: []mdp.Start{{Probability: 1}}, StateNames: d.states.texts(), ActionNames: d.info.Actions}
	if d.start != nil {
		s.Start[0].State = d.states.index[d.start.text]
	}
	for state := range d.info.States {
		s.ActionOf = append(s.ActionOf, d.kindsOf(state)...)
		s.StateStart = append(s.StateStart, int64(len(s.ActionOf)))
	}
	for state, means := range d.expected {
		if len(means) != s.Actions(state) {
			return nil, fmt.Errorf(`"expected_rewards" has %d entries for state %q, which has %d actions`, len(means), s.StateName(state), s.Actions(state))
		}
		for action, mean := range means {
			if err := checkReward(float64(mean), d.info.RewardRange); err != nil {
				return nil, fmt.Errorf(`"expected_rewards" of %s: %w`, s.place(state, action), err)
			}
			s.Expected = append(s.Expected, float64(mean))
		}
	}
	for i, values := range d.values {
		// A model's variables are whole numbers; others only serve as features.
		if values != nil && !slices.ContainsFunc(values, func(x number) bool { return !x.wholeWithin(math.MinInt32, math.MaxInt32) }) {
			column := mdp.Variable{Name: d.info.Variables[i].Name}
			for _, x := range values {
				column.Values = append(column.Values, int32(x))
			}
			s.Variables = append(s.Variables, column)
		}
	}
	return s, nil
}
