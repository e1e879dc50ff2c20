package sim

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"github.com/longrun-mdp/longrun/mdp"
)

// A ProgramSimulator is a [Simulator] whose batches are shared among the workers
// of a [Program]. After an error or a cancelled batch it is closed.
type ProgramSimulator struct {
	workers  []*connection
	declared *declaration
	space    *Space
	failure  error
}

// Simulator starts the workers and reads their handshakes. They live until Close,
// an error or the end of ctx; after that end, calls return the context's error.
func (p Program) Simulator(ctx context.Context) (*ProgramSimulator, error) {
	s := new(ProgramSimulator)
	if err := s.start(ctx, p); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *ProgramSimulator) start(ctx context.Context, p Program) error {
	workers, err := p.workers()
	if err != nil {
		return err
	}
	for i := range workers {
		link, err := p.connect(ctx, i)
		if err != nil {
			return err
		}
		s.workers = append(s.workers, link)
	}
	var first *handshake
	if first, s.declared, err = p.greet(s.workers[0]); err != nil {
		return err
	}
	if s.space, err = s.declared.space(); err != nil {
		return s.workers[0].fail(duringHandshake, err)
	}
	s.declared.info.Choices = s.space.Choices()
	for _, link := range s.workers[1:] {
		h, _, err := p.greet(link)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(h, first) {
			return link.fail(duringHandshake, errors.New("its workers sent different handshakes; list the states and actions in a fixed order"))
		}
	}
	return nil
}

// Close ends the workers' input, and kills what is left of them after two seconds.
func (s *ProgramSimulator) Close() error {
	var closing sync.WaitGroup
	for _, link := range s.workers {
		closing.Go(func() { link.close(timeToFinish) })
	}
	closing.Wait()
	return nil
}

// Info returns what the program declared.
func (s *ProgramSimulator) Info() Info { return s.declared.info }

// Space returns the declared states and actions.
func (s *ProgramSimulator) Space() *Space { return s.space }

// A piece is a request, or a part of one that is larger than the program's batch.
type piece struct {
	Request
	// of is the index of the request.
	of    int
	tally Tally
}

// Sample implements [Simulator].
func (s *ProgramSimulator) Sample(ctx context.Context, requests []Request) ([]Tally, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	if err := s.space.check(requests); err != nil {
		return nil, err
	}
	tallies := make([]Tally, len(requests))
	var parts pool
	for wave := range s.waves(requests) {
		if s.failure = s.distribute(ctx, wave); s.failure != nil {
			s.Close()
			return nil, s.failure
		}
		for _, p := range wave {
			if tallies[p.of] == nil {
				parts = pool{}
			}
			if p.Count == requests[p.of].Count {
				tallies[p.of] = p.tally
				continue
			}
			for _, o := range p.tally {
				parts.add(o)
			}
			tallies[p.of] = parts.tally
		}
	}
	return tallies, nil
}

// waves cuts the requests into pieces that do not depend on the workers, and
// yields them in lots that bound the memory.
func (s *ProgramSimulator) waves(requests []Request) iter.Seq[[]piece] {
	return func(yield func([]piece) bool) {
		var wave []piece
		for i, r := range requests {
			seeds := newGenerator(r.Seed)
			for left := r.Count; left > 0; left -= s.declared.batch {
				wave = append(wave, piece{Request: Request{r.State, r.Action, min(left, s.declared.batch), wireSeed(&seeds)}, of: i})
				if len(wave) == mostRequests*len(s.workers) {
					if !yield(wave) {
						return
					}
					wave = wave[:0]
				}
			}
		}
		if len(wave) > 0 {
			yield(wave)
		}
	}
}

// mostRequests is the most requests in one message.
const mostRequests = 1024

// messages groups the pieces, finely enough to keep every worker busy.
func (s *ProgramSimulator) messages(pieces []piece) (messages [][]piece) {
	const messagesPerWorker = 4
	room := s.declared.batch
	if len(s.workers) > 1 {
		total := 0.0
		for _, p := range pieces {
			total += float64(p.Count)
		}
		room = int64(min(float64(room), total/float64(messagesPerWorker*len(s.workers))))
	}
	for len(pieces) > 0 {
		n, draws := 1, pieces[0].Count
		for ; n < min(len(pieces), mostRequests) && draws+pieces[n].Count <= room; n++ {
			draws += pieces[n].Count
		}
		messages, pieces = append(messages, pieces[:n]), pieces[n:]
	}
	return messages
}

// distribute fills in the tallies of the pieces. The first error stops all workers.
func (s *ProgramSimulator) distribute(ctx context.Context, pieces []piece) error {
	messages := s.messages(pieces)
	return shareOut(ctx, len(messages), len(s.workers), func(ctx context.Context, worker, i int) error {
		if err := s.ask(ctx, s.workers[worker], messages[i]); err != nil {
			return s.workers[worker].fail("a batch", err)
		}
		return nil
	})
}

func (s *ProgramSimulator) ask(ctx context.Context, link *connection, pieces []piece) error {
	d, message := s.declared, sampleMessage{Op: "sample"}
	for _, p := range pieces {
		action := d.actions.names[d.kindsOf(p.State)[p.Action]]
		message.Requests = append(message.Requests, wireRequest{d.states.names[p.State], action, p.Count, p.Seed})
	}
	var reply sampleReply
	err := link.exchange(ctx, message, &reply)
	if err != nil {
		return err
	}
	if len(reply.Results) != len(pieces) {
		return fmt.Errorf(`"results" has %d entries for %d requests; give one for each, in order`, len(reply.Results), len(pieces))
	}
	for i := range pieces {
		p := &pieces[i]
		if p.tally, err = s.readTally(p.Request, reply.Results[i]); err != nil {
			return fmt.Errorf("%s: %w", s.space.place(p.State, p.Action), err)
		}
	}
	return nil
}

func (s *ProgramSimulator) readTally(r Request, sent wireTally) (Tally, error) {
	n, rewards := len(sent.Next), s.declared.info.RewardRange
	known := sent.Reward == nil && s.space.Expected != nil
	if len(sent.Count) != n || !known && len(sent.Reward) != n || sent.Variance != nil && len(sent.Variance) != n {
		return nil, fmt.Errorf(`"next" has %d entries, "count" %d, "reward" %d and the optional "variance" %d; they must match`,
			n, len(sent.Count), len(sent.Reward), len(sent.Variance))
	}
	tally := make(Tally, 0, n)
	for i, count := range sent.Count {
		if !count.wholeWithin(0, MaxCount) {
			return nil, fmt.Errorf("a count is %v; it must be a whole number from 0 to %d", count, r.Count)
		}
		next, err := s.declared.states.find(sent.Next[i], "state")
		if err != nil {
			return nil, err
		}
		o := Outcome{Next: next, Count: int64(count)}
		if known {
			o.Reward = s.space.Expected[s.space.Choice(r.State, r.Action)]
		} else {
			o.Reward = float64(sent.Reward[i])
		}
		if sent.Variance != nil {
			o.Variance = float64(sent.Variance[i])
			o.forgiveRounding(rewards)
		}
		if o.Count > 0 {
			tally = append(tally, o)
		}
	}
	return tally, tally.check(r.Count, s.space.States(), rewards)
}

// forgiveRounding mends a mean or a variance that its sums put just out of bounds.
func (o *Outcome) forgiveRounding(rewards mdp.Interval) {
	slack := roundingOfMeans(rewards)
	if inside := min(max(o.Reward, rewards.Lower), rewards.Upper); o.Reward-slack <= inside && inside <= o.Reward+slack {
		o.Reward = inside
	}
	if o.Variance < 0 && -o.Variance <= 1e-9*o.Reward*o.Reward {
		o.Variance = 0
	}
}
