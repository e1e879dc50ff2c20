package plan

// A checkpoint is a line "longrun-checkpoint VERSION SHA256" and then the JSON object
// that the sum is of. docs/plan.md describes the fields.
//
// It holds all that a run knows, so a resumed run is the same run: its trials keep
// their numbers and their shares of δ, and each choice's seeds go on from its count.

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/longrun-mdp/longrun/internal/atomicfile"
	"github.com/longrun-mdp/longrun/sim"
)

const (
	checkpointMark    = "longrun-checkpoint"
	checkpointVersion = "1"
	// MaxCheckpointBytes is the size of the largest checkpoint.
	MaxCheckpointBytes = 1 << 30
	// Saving takes at most about one part in this many of a run's time.
	savingShare = 10
)

// ErrOtherIdentity is wrapped by the error for a checkpoint that only
// [CertifyOptions.SameSimulator] would let in.
var ErrOtherIdentity = errors.New("it is from another simulator, or this one has changed; name another file to start afresh")

type savedRun struct {
	Simulator string  `json:"simulator"`
	Identity  string  `json:"identity"`
	Seed      uint64  `json:"seed,string"`
	Delta     float64 `json:"delta"`
	standing
	// Counts has all samples, and Fresh those of the open trial.
	Counts []savedOutcome `json:"counts"`
	Fresh  []savedOutcome `json:"fresh"`
}

// A savedOutcome is a choice, a successor, a count, and a mean and variance of rewards.
type savedOutcome [5]float64

// A checkpoint is a file in use. A nil one saves nothing.
type checkpoint struct {
	path, simulator string
	// samples is how many the file holds.
	samples int64
	due     time.Time
}

// fingerprint sums up all that a simulator declares.
func (c *certifier) fingerprint() string {
	space, sum := c.counts.space, sha256.New()
	fmt.Fprintf(sum, "%v %v %v %v %q %q %v", [2]float64{c.scale.rewards.Lower, c.scale.rewards.Upper}, c.scale.minimize,
		space.StateStart, space.Expected, space.StateNames, space.ActionNames, space.ActionOf)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// resume loads the checkpoint if there is one, and makes sure that it can be written.
func (c *certifier) resume() (*checkpoint, error) {
	if c.Checkpoint == "" {
		return nil, nil
	}
	file := &checkpoint{path: c.Checkpoint, simulator: c.fingerprint()}
	err := file.load(c)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = atomicfile.Check(file.path)
	}
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", file.path, err)
	}
	file.samples = c.counts.total
	return file, nil
}

func (f *checkpoint) load(c *certifier) error {
	info, err := os.Stat(f.path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular() || atomicfile.IsStream(f.path):
		return errors.New("it is not a regular file; name one")
	case info.Size() > MaxCheckpointBytes:
		return fmt.Errorf("it has more than the %d bytes that a checkpoint may; name another file", MaxCheckpointBytes)
	case info.Size() == 0: // as made by mktemp
		return nil
	}
	text, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	return c.restore(text, f.simulator)
}

func (c *certifier) restore(text []byte, simulator string) error {
	const wayOut = "name another file to start afresh"
	line, body, _ := bytes.Cut(text, []byte("\n"))
	header := strings.Fields(string(line[:min(len(line), 200)]))
	switch {
	case len(header) < 2 || header[0] != checkpointMark:
		return errors.New("it is not a checkpoint, and was left as it is; " + wayOut)
	case header[1] != checkpointVersion:
		return fmt.Errorf("it has version %q, and this program reads version %s; use the program that wrote it, or %s", header[1], checkpointVersion, wayOut)
	case len(header) != 3 || header[2] != fmt.Sprintf("%x", sha256.Sum256(body)):
		return errors.New("it is damaged, as its checksum is wrong; " + wayOut)
	}
	var saved savedRun
	err := json.Unmarshal(body, &saved)
	switch {
	case err != nil:
	case saved.Simulator != simulator:
		return errors.New("it is from another simulator, reward, reward range or direction; use the same, or " + wayOut)
	case saved.Identity != c.Identity && !c.SameSimulator:
		return ErrOtherIdentity
	case saved.Seed != c.Seed:
		return fmt.Errorf("it was made with the seed %d; use the same, or %s", saved.Seed, wayOut)
	case saved.Delta != c.Delta:
		return fmt.Errorf("it was made with delta %v, which cannot change once samples have been seen; use the same, or %s", saved.Delta, wayOut)
	default:
		err = c.adopt(saved)
	}
	if err != nil {
		return fmt.Errorf("it is damaged: %w; %s", err, wayOut)
	}
	return nil
}

func (c *certifier) adopt(saved savedRun) error {
	space, s := c.counts.space, saved.standing
	if err := s.check(space); err != nil {
		return err
	}
	if err := c.counts.addSaved(saved.Counts); err != nil {
		return err
	}
	if t := s.Trial; t != nil {
		t.fresh = NewCounts(space, c.counts.info)
		if err := t.fresh.addSaved(saved.Fresh); err != nil {
			return err
		}
		if !c.seeks(t.Chance) {
			s.Trial = nil
		}
	}
	if !c.seeks(s.Chance) {
		s.Lower, s.Chance = 0, c.before.Chance
	}
	if s.Round != nil && !c.canFinish(s.Round) {
		s.Round = nil
		s.Rounds++
	}
	s.most, s.least = s.Upper, s.Lower
	c.before = s
	return nil
}

// seeks tells whether a policy can be this run's answer.
func (c *certifier) seeks(chance []float64) bool {
	if c.given != nil {
		return slices.Equal(chance, c.given)
	}
	return !randomised(chance)
}

func randomised(chance []float64) bool {
	return slices.ContainsFunc(chance, func(x float64) bool { return x > 0 && x < 1 })
}

func (s *standing) check(space *sim.Space) error {
	const largest = 1e100
	within := func(values []float64, n int, lo, hi float64) bool {
		return len(values) == n && slices.Min(values) >= lo && slices.Max(values) <= hi
	}
	sumsToOne := func(shares []float64) bool {
		total := 0.0
		for _, share := range shares {
			total += share
		}
		return math.Abs(total-1) < 1e-9
	}
	isPolicy := func(chance []float64) bool {
		ok := within(chance, space.Choices(), 0, 1)
		for state := 0; ok && state < space.States(); state++ {
			ok = sumsToOne(chance[space.StateStart[state]:space.StateStart[state+1]])
		}
		return ok
	}
	t := s.Trial
	switch {
	case s.Rounds < 0 || s.Rounds > math.MaxInt32/2 || s.Trials < 0 || s.Trials > s.Rounds+1 || t != nil && s.Trials == 0:
		return errors.New("the numbers of rounds and trials do not fit")
	case !within([]float64{s.Lower, s.Upper}, 2, 0, 1):
		return errors.New("a bound is out of range")
	case !isPolicy(s.Chance) || t != nil && !isPolicy(t.Chance):
		return errors.New("a policy does not fit the actions")
	case t != nil && !(within(t.Weight, space.States(), 1/largest, 1) && sumsToOne(t.Weight)):
		return errors.New("the trial's weights are not a distribution over the states")
	}
	for e, bias := range s.Bias {
		if !within(bias, space.States(), 0, largest) || t != nil && !within(t.Stake[e], space.Choices(), 1/largest, largest) {
			return errors.New("a bias or a stake is missing or out of range")
		}
	}
	return nil
}

func (c *Counts) saved() (all []savedOutcome) {
	for choice, row := range c.rows {
		for _, o := range row {
			all = append(all, savedOutcome{float64(choice), float64(o.Next), float64(o.Count), o.Reward, o.Variance})
		}
	}
	return all
}

func (c *Counts) addSaved(all []savedOutcome) error {
	var row sim.Tally
	for i, o := range all {
		for _, x := range o[:3] {
			if x != math.Trunc(x) || x < 0 || x > MaxBudget {
				return fmt.Errorf("%v is not a choice, a state or a count", x)
			}
		}
		row = append(row, sim.Outcome{Next: int(o[1]), Count: int64(o[2]), Reward: o[3], Variance: o[4]})
		if i+1 == len(all) || all[i+1][0] != o[0] {
			if err := c.Add(int(o[0]), row...); err != nil {
				return err
			}
			row = row[:0]
		}
	}
	return nil
}

func (c *certifier) encode(simulator string) ([]byte, error) {
	saved := savedRun{Simulator: simulator, Identity: c.Identity, Seed: c.Seed, Delta: c.Delta, standing: c.before, Counts: c.counts.saved()}
	if saved.Trial != nil {
		saved.Fresh = saved.Trial.fresh.saved()
	}
	body, err := json.Marshal(saved)
	return withHeader(append(body, '\n')), err
}

func withHeader(body []byte) []byte {
	return append(fmt.Appendf(nil, "%s %s %x\n", checkpointMark, checkpointVersion, sha256.Sum256(body)), body...)
}

// saveIfDue skips rounds that are short beside the time it takes to save them.
func (f *checkpoint) saveIfDue(c *certifier) error {
	if f == nil || time.Now().Before(f.due) {
		return nil
	}
	return f.save(c)
}

// save writes the file if there are new samples. It does not try twice for the same.
func (f *checkpoint) save(c *certifier) error {
	if f == nil || f.samples == c.counts.total {
		return nil
	}
	began := time.Now()
	text, err := c.encode(f.simulator)
	if len(text) > MaxCheckpointBytes {
		err = fmt.Errorf("it would have more than the %d bytes that a checkpoint may; run without one", MaxCheckpointBytes)
	}
	if err == nil {
		err = atomicfile.Write(f.path, func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}
	f.samples, f.due = c.counts.total, time.Now().Add(savingShare*time.Since(began))
	if err != nil {
		return fmt.Errorf("checkpoint %s: %w", f.path, err)
	}
	return nil
}
