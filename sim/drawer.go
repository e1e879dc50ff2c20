package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// A Drawer takes single independent transitions from a [Simulator].
//
// From a [Model] or a [Func] it draws directly, and allocates nothing. From any
// other simulator it asks for batches and deals them out in random order. A
// batch is an eighth of what its choice has had so far, so at most a ninth of
// the samples go unused. The reward dealt is the mean of its [Outcome].
type Drawer struct {
	space  *Space
	random generator
	spent  int64
	// Exactly one of these is set.
	tables *aliasTables
	other  func(state, action int) (int, float64, error)
}

// NewDrawer returns a Drawer whose draws depend only on the seed and on the
// order of the calls. The context bounds its waits for batches.
func NewDrawer(ctx context.Context, s Simulator, seed uint64) *Drawer {
	d := &Drawer{space: s.Space(), random: newGenerator(seed)}
	switch s := s.(type) {
	case *Model:
		d.tables = &s.tables
	case *funcSimulator:
		random := rand.New(&d.random)
		d.other = func(state, action int) (int, float64, error) {
			d.spent++
			return s.step(state, action, random)
		}
	default:
		decks := make([]deck, d.space.Choices())
		d.other = func(state, action int) (int, float64, error) {
			return d.deal(ctx, s, &decks[d.space.Choice(state, action)], Request{State: state, Action: action})
		}
	}
	return d
}

// Draw returns one transition from a state under an action.
func (d *Drawer) Draw(state, action int) (next int, reward float64, err error) {
	if !d.space.has(state, action) {
		return 0, 0, noSuchChoice(state, action)
	}
	if d.tables == nil {
		return d.other(state, action)
	}
	d.spent++
	next, reward = d.tables.draw(d.tables.stateStart[state]+int64(action), d.random.Uint64())
	return next, reward, nil
}

// Samples returns how many transitions the simulator has made, used or not.
func (d *Drawer) Samples() int64 { return d.spent }

// A deck holds the draws of one choice that are still to be dealt.
type deck struct {
	cards []card
	asked int64
}

type card struct {
	next   int
	reward float64
}

func (d *Drawer) deal(ctx context.Context, s Simulator, from *deck, r Request) (int, float64, error) {
	if len(from.cards) == 0 {
		const largestBatch = 4096
		r.Count, r.Seed = min(max(from.asked/8, 1), largestBatch), d.random.Uint64()
		tallies, err := s.Sample(ctx, []Request{r})
		if err != nil {
			return 0, 0, err
		}
		if len(tallies) != 1 {
			return 0, 0, fmt.Errorf("the simulator answered one request with %d tallies", len(tallies))
		}
		if err := tallies[0].check(r.Count, d.space.States(), s.Info().RewardRange); err != nil {
			return 0, 0, fmt.Errorf("%s: %w", d.space.place(r.State, r.Action), err)
		}
		for _, o := range tallies[0] {
			for range o.Count {
				from.cards = append(from.cards, card{o.Next, o.Reward})
			}
		}
		from.asked += r.Count
		d.spent += r.Count
	}
	i, last := d.random.below(len(from.cards)), len(from.cards)-1
	dealt := from.cards[i]
	from.cards[i], from.cards = from.cards[last], from.cards[:last]
	return dealt.next, dealt.reward, nil
}
