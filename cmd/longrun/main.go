// Command longrun finds the policy with the best long-run average reward of a
// Markov decision process, and proves how good it is. See "longrun --help".
package main

import (
	"os"

	"github.com/longrun-mdp/longrun/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
