package learn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/longrun-mdp/longrun/learn"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// The learner sees only the environment. The model then certifies its policy.
func ExampleRun() {
	ctx := context.Background()
	river, err := models.Build(ctx, "riverswim", nil)
	if err != nil {
		log.Fatal(err)
	}
	simulator, err := sim.NewModel(river, "")
	if err != nil {
		log.Fatal(err)
	}
	result, err := learn.Run(ctx, simulator.Env(), learn.Options{Steps: 2000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	policy, err := result.Policy.On(river)
	if err != nil {
		log.Fatal(err)
	}
	e, err := solve.Evaluate(ctx, river, policy, solve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("actions %v, gain %.4f, gap %.4f\n", policy.Action, e.Gain, e.Gap.Upper)
	// Output: actions [1 1 1 1 1 1], gain 0.4286, gap 0.0000
}
