package solve_test

import (
	"context"
	"fmt"
	"log"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func machine() *mdp.Model {
	var b mdp.Builder
	b.Action("good", "run", 10).To("good", 0.9).To("worn", 0.1)
	b.Action("worn", "run", 4).To("worn", 1)
	b.Action("worn", "repair", -15).To("good", 1)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func Example() {
	var b mdp.Builder
	b.Action("good", "run", 10).To("good", 0.9).To("worn", 0.1)
	b.Action("worn", "run", 4).To("worn", 1)
	b.Action("worn", "repair", -15).To("good", 1)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := solve.Optimize(context.Background(), m, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	lower, upper := result.Interval.Text(4)
	fmt.Println(result.Status, "gain from", lower, "to", upper)
	for state, action := range result.Policy.Action {
		fmt.Println(m.StateName(state), "→", m.ActionName(state, int(action)))
	}
	// Output:
	// optimal gain from 7.727 to 7.728
	// good → run
	// worn → repair
}

// A model can be described over a state type of your own: here a queue whose
// server may work fast at a cost.
func ExampleOptimize_explored() {
	type queue struct{ waiting int }
	m, states, err := mdp.Explore(context.Background(), mdp.Description[queue]{
		Time:    mdp.Continuous,
		Rewards: []string{"cost"},
		Actions: func(q queue, out *mdp.Choices[queue]) {
			arrived, served := queue{min(q.waiting+1, 100)}, queue{max(q.waiting-1, 0)}
			out.Action("slow", float64(q.waiting)).To(arrived, 1).To(served, 1.1)
			out.Action("fast", float64(q.waiting)+8).To(arrived, 1).To(served, 2)
		},
	}, 1000)
	if err != nil {
		log.Fatal(err)
	}
	result, err := solve.Optimize(context.Background(), m, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for s, action := range result.Policy.Action {
		if m.ActionName(s, int(action)) == "fast" {
			fmt.Printf("go fast from %d waiting; cost %.3f per unit of time\n", states[s].waiting, result.Gain)
			break
		}
	}
	// Output: go fast from 4 waiting; cost 3.441 per unit of time
}

func ExampleEvaluate() {
	m := machine()
	// The choices are (good, run), (worn, run) and (worn, repair).
	hesitant := mdp.Policy{Probability: []float64{1, 0.5, 0.5}}
	e, err := solve.Evaluate(context.Background(), m, hesitant, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("gain %.3f, %.3f below the best; worn %.1f%% of the time\n", e.Gain, e.Gap.Mid(), 100*e.Frequency[1])
	// Output: gain 7.417, 0.311 below the best; worn 16.7% of the time
}

func ExampleInspect() {
	structure, err := solve.Inspect(context.Background(), machine())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(structure.Communicating, structure.EndComponents, structure.Periods)
	// Output: true [2] [1]
}
