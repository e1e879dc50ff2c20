package solve_test

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/format"
	"github.com/longrun-mdp/longrun/solve"
)

// The corpus is other people's models, listed with their answers in manifest.tsv.
func TestCorpus(t *testing.T) {
	folder := os.Getenv("LONGRUN_CORPUS")
	if folder == "" {
		t.Skip("set LONGRUN_CORPUS to a folder with a manifest.tsv")
	}
	lines := strings.Split(string(must(os.ReadFile(filepath.Join(folder, "manifest.tsv")))(t)), "\n")
	headings, solved := strings.Split(lines[0], "\t"), 0
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[headings[i]] = cell
		}
		if kind := filepath.Ext(row["file"]); kind != ".csv" && kind != ".npz" {
			continue
		}
		solved++
		t.Run(row["file"], func(t *testing.T) {
			m := must(format.ReadFile(filepath.Join(folder, row["file"]), format.Options{}))(t)
			opt := solve.Options{Reward: row["reward_or_label"], Direction: solve.Maximize}
			if row["min_max"] == "min" {
				opt.Direction = solve.Minimize
			}
			got, want := certified(t, m, opt).Interval, must(strconv.ParseFloat(row["recomputed"], 64))(t)
			// The recomputed answers are good to about nine digits.
			if slack := 1e-9 * math.Abs(want); want < got.Lower-slack || want > got.Upper+slack || strconv.Itoa(m.States()) != row["states"] {
				t.Errorf("%d states and %v, want %s and %v", m.States(), got, row["states"], want)
			}
		})
	}
	if solved == 0 {
		t.Error("the manifest lists no model that can be read")
	}
}
