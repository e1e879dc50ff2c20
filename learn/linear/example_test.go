package linear_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/longrun-mdp/longrun/learn/linear"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

func ExampleLearn() {
	ctx := context.Background()
	m, err := models.Build(ctx, "access", nil)
	if err != nil {
		log.Fatal(err)
	}
	simulated, err := sim.NewModel(m, "")
	if err != nil {
		log.Fatal(err)
	}
	learned, err := linear.Learn(ctx, simulated.Env(), linear.Options{Steps: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	table, err := learned.Policy.Tabulate(ctx, m)
	if err != nil {
		log.Fatal(err)
	}
	e, err := solve.Evaluate(ctx, m, table, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 1% of the optimum:", e.Gap.Upper < 0.01*e.Optimum.Lower)
	// Output: within 1% of the optimum: true
}

// A market offers a new price, uniform from 0 to 1, at each step. Selling earns
// the price, and buying the next item costs 0.6. Its states cannot be listed.
type market struct {
	price  float64
	random *rand.Rand
}

func (*market) Info() sim.Info {
	return sim.Info{Variables: []sim.Variable{{Name: "price"}}, Actions: []string{"hold", "sell"}}
}

func (m *market) Variables(values []float64) { values[0] = m.price }

func (m *market) Reset(seed uint64) (sim.State, error) {
	m.random = rand.New(rand.NewPCG(seed, 0))
	state, _, err := m.Step(0)
	return state, err
}

func (m *market) Step(sell int) (sim.State, float64, error) {
	reward := float64(sell) * (m.price - 0.6)
	m.price = m.random.Float64()
	return sim.State{ID: sim.Unnumbered, Actions: 2}, reward, nil
}

// The best policy sells above 0.6, and earns 0.4²/2 a step.
func ExampleOwnFeatures() {
	ctx, env := context.Background(), new(market)
	features := linear.OwnFeatures(linear.Own{
		Name: "line", StateCount: 2,
		State: func(x []float64, out *linear.Vector) {
			out.Add(0, 1)
			out.Add(1, x[0])
		},
	})
	learned, err := linear.Learn(ctx, env, linear.Options{Features: features, Steps: 50_000})
	if err != nil {
		log.Fatal(err)
	}
	act, err := learned.Policy.Actor(env.Info())
	if err != nil {
		log.Fatal(err)
	}
	estimate, err := sim.EstimateGain(ctx, env, act, 100_000, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("gain about %.2f\n", estimate.Gain)
	// Output: gain about 0.08
}
