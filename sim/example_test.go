package sim_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// A machine earns 1 a day until it breaks, and costs 2 to repair.
type machine struct {
	broken int
	random *rand.Rand
}

func (m *machine) Info() sim.Info {
	return sim.Info{RewardRange: mdp.Interval{Lower: -2, Upper: 1}, Actions: []string{"run", "repair"}}
}

func (m *machine) Reset(seed uint64) (sim.State, error) {
	m.broken, m.random = 0, rand.New(rand.NewPCG(seed, 0))
	return sim.State{ID: m.broken, Actions: 2}, nil
}

func (m *machine) Step(action int) (sim.State, float64, error) {
	reward := float64(1 - m.broken)
	if action == 1 {
		m.broken, reward = 0, -2
	} else if m.random.Float64() < 0.1 {
		m.broken = 1
	}
	return sim.State{ID: m.broken, Actions: 2}, reward, nil
}

func (m *machine) Variables([]float64) {}

// Repairing at once earns 10 - 2 in a cycle of 11 days.
func ExampleEnv() {
	repairIfBroken := func(_ sim.Env, state sim.State, _ *rand.Rand) (int, error) { return state.ID, nil }
	printGain(new(machine), repairIfBroken)
	// Output: 0.73 a step
}

func printGain(env sim.Env, act sim.Actor) {
	estimate, err := sim.EstimateGain(context.Background(), env, act, 2_000_000, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f a step\n", estimate.Gain)
}

// A queue without a limit has too many states to enumerate. Its mean length is 1/2.
func ExampleFromDescription() {
	queue := mdp.Description[int]{
		Rewards: []string{"cost"},
		Actions: func(waiting int, out *mdp.Choices[int]) {
			out.Action("serve", float64(waiting)).To(waiting+1, 0.25).To(max(waiting-1, 0), 0.75)
		},
	}
	env, err := sim.FromDescription(queue, sim.DescriptionOptions{Unnumbered: true})
	if err != nil {
		log.Fatal(err)
	}
	printGain(env, func(sim.Env, sim.State, *rand.Rand) (int, error) { return 0, nil })
	// Output: 0.50 a step
}

// A trillion draws cost no more than a few.
func ExampleModel_Sample() {
	var b mdp.Builder
	b.Action("good", "run", 1).To("good", 0.9).To("broken", 0.1)
	b.Action("broken", "repair", -2).To("good", 1)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	simulator, err := sim.NewModel(m, "")
	if err != nil {
		log.Fatal(err)
	}
	tallies, err := simulator.Sample(context.Background(), []sim.Request{{State: 0, Action: 0, Count: 1e12, Seed: 1}})
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range tallies[0] {
		fmt.Printf("%s %.4f\n", simulator.Space().StateName(o.Next), float64(o.Count)/1e12)
	}
	// Output:
	// good 0.9000
	// broken 0.1000
}

func ExampleFromFunc() {
	simulator, err := sim.FromFunc(sim.Func{
		Actions: []int{1},
		Step:    func(_, _ int, random *rand.Rand) (int, float64) { return 0, 3 + random.NormFloat64() },
	})
	if err != nil {
		log.Fatal(err)
	}
	tallies, err := simulator.Sample(context.Background(), []sim.Request{{Count: 100_000, Seed: 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.1f, variance %.1f\n", tallies[0][0].Reward, tallies[0][0].Variance)
	// Output: mean 3.0, variance 1.0
}
