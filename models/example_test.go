package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/longrun-mdp/longrun/models"
)

func ExampleBuild() {
	m, err := models.Build(context.Background(), "tandem", map[string]float64{"cap": 9, "load": 0.8})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.States(), "states; the first action is", m.ActionName(0, 0))
	// Output: 100 states; the first action is slow-slow
}

func ExampleFind() {
	family, err := models.Find("forest")
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range family.Parameters {
		fmt.Printf("%s: %s\n", p.Name, p.Meaning)
	}
	// Output:
	// n: number of ages
	// fire: probability of a fire in a step
}
