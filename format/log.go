package format

import (
	"context"
	"errors"
	"io"

	"github.com/longrun-mdp/longrun/internal/npz"
	"github.com/longrun-mdp/longrun/internal/sheet"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// MaxLogPairs is the most state-action pairs of a log, those never taken included.
const MaxLogPairs = 10_000_000

// LogOptions says how to read a log. The zero value suits most files.
type LogOptions struct {
	Options
	// Reward names the column of rewards. The default is reward, else cost.
	Reward string
	// RewardRange, unless it is the zero interval, must hold every reward.
	RewardRange mdp.Interval
	// Support is the path of a table of possible transitions, with the columns
	// state, action and next_state. A state that has rows there has only those
	// actions and successors.
	Support string
	// LoggedActions gives any other state only the actions that the log shows in
	// it, if there are some. By default it has all that appear anywhere.
	LoggedActions bool
}

// A Log is a record of past transitions, counted.
type Log struct {
	// Space has the states and actions. Its start is the log's first state.
	Space *sim.Space
	// Tallies has what followed each choice, and nothing for one never taken.
	Tallies []sim.Tally
	// Support has the declared successors of each choice in rising order, or nil
	// for a choice that may lead anywhere. It is nil if none are declared.
	Support [][]int32
	// Reward is the name of the reward, and Rewards the range of those in the log.
	Reward  string
	Rewards mdp.Interval
	// Trajectory is true if each next state was taken from the following row.
	// Unfinished then counts the rows left out because their episode ends there.
	Trajectory bool
	Unfinished int64
	// Ignored names the columns that were not understood.
	Ignored []string
	// Lookalikes has a pair of states, and one of actions, if their names differ only
	// as a slip of typing would make them. They are kept apart.
	Lookalikes [][2]string
}

// ReadLogFile counts the transitions in a table, which may be compressed. It has
// the columns state, action, reward (or cost) and next_state; without next_state,
// the rows are the steps of a trajectory, or of one for each value of an episode
// column. Memory grows with the distinct transitions and episodes, not with the rows.
func ReadLogFile(ctx context.Context, path string, opt LogOptions) (*Log, error) {
	r, err := newLogReader(ctx, opt)
	if err != nil {
		return nil, err
	}
	return readFile(path, opt.Options, r.readLog, notArrays[*Log])
}

// ReadLog is [ReadLogFile] for a stream. The name stands for it in errors.
func ReadLog(ctx context.Context, text io.Reader, name string, opt LogOptions) (*Log, error) {
	r, err := newLogReader(ctx, opt)
	if err != nil {
		return nil, err
	}
	log, err := readText(text, opt.Options, r.readLog)
	return log, inFile(name, err)
}

func notArrays[T any](*npz.Archive) (none T, err error) {
	return none, errors.New("it must be a table, not NumPy arrays; save it as CSV")
}

func newLogReader(ctx context.Context, opt LogOptions) (r *logReader, err error) {
	r = &logReader{ctx: ctx, opt: opt, index: map[move]int{}, latest: map[code]logRow{}, unfinished: map[pair]bool{}}
	if opt.Support != "" {
		r.declared, err = readFile(opt.Support, opt.Options, r.readSupport, notArrays[[]move])
	}
	return r, err
}

// readSupport also takes a model's table, in which a weight of zero declares nothing.
func (r *logReader) readSupport(source sheet.Source, opt Options) (declared []move, err error) {
	t, err := sheet.Open(source, opt.Decimal, func(header []string) []string {
		return readLogHeadings(header, "").lacks(stateRole, actionRole, nextRole)
	})
	if err != nil {
		return nil, err
	}
	all, headerLine := readLogHeadings(t.Header, ""), t.Line
	if err := all.checkOnce(t, func(r role) bool { return isPolicyRole(r) || r == nextRole }); err != nil {
		return nil, err
	}
	stateAt, actionAt, nextAt, weightAt := all.index(stateRole), all.index(actionRole), all.index(nextRole), all.index(probabilityRole)
	weights := t.Numbers(weightAt)
	for t.Next() {
		row := cellReader{Table: t}
		m := move{pair{row.name(&r.states, stateAt), row.name(&r.actions, actionAt)}, row.name(&r.states, nextAt)}
		if weightAt < 0 || row.number(weights, weightAt) != 0 {
			declared = append(declared, m)
		}
		if row.err != nil {
			return nil, row.err
		}
		if err := r.pause(t, len(declared)); err != nil {
			return nil, err
		}
	}
	if t.Err() == nil && declared == nil {
		return nil, sheet.Errorf(headerLine, "there are no rows below the header; add one for each possible transition")
	}
	return declared, t.Err()
}
