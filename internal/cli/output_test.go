package cli

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func TestControlCharactersAreEscaped(t *testing.T) {
	const name = "réd\x1b[31m\u009b\u202e\t\nx"
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		a := &app{stdout: &out}
		err := a.print(asJSON, func() any { return name }, func(p *page) { p.row(name, "go") })
		line := strings.TrimSuffix(out.String(), "\n")
		if err != nil || strings.ContainsAny(line, "\x1b\u009b\u202e\t\n") || !strings.Contains(line, `réd\u001b`) {
			t.Errorf("printed %q, %v", line, err)
		}
		var back string
		if asJSON && (json.Unmarshal([]byte(line), &back) != nil || back != name) {
			t.Errorf("%s reads back as %q", line, back)
		}
	}
	var out strings.Builder
	if Run([]string{"solve", "\x1b.csv"}, nil, &out, &out); !strings.Contains(out.String(), `\u001b.csv`) {
		t.Errorf("the error is %q", &out)
	}
}

func TestIntervalsAsTextAndJSON(t *testing.T) {
	for _, c := range []struct {
		lower, upper      float64
		point, text, json string
	}{
		{2, 2, "2", "[2, 2]", `{"gain":2,"lower":2,"upper":2}`},
		{1, 4, "2.5", "[1, 4]", `{"gain":2.5,"lower":1,"upper":4}`},
		{0.1, 0.3, "0.2", "[0.1, 0.3]", `{"gain":0.2,"lower":0.099999999999999992,"upper":0.29999999999999999}`},
		{1 + 0x1p-30, 1 + 0x1p-29, "1.000000001", "[1.00000000093, 1.00000000187]",
			`{"gain":1.0000000013969839,"lower":1.0000000009313224,"upper":1.0000000018626454}`},
		{math.Inf(-1), 3, "unknown", "[-Inf, 3]", `{"gain":null,"lower":null,"upper":3}`},
	} {
		i := mdp.Interval{Lower: c.lower, Upper: c.upper}
		encoded, err := json.Marshal(new(problem).estimateJSON(i))
		got := []string{pointText(i), intervalText(i), string(encoded)}
		if want := []string{c.point, c.text, c.json}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestProgressLineFits(t *testing.T) {
	p := &progress{doing: "solving"}
	p.update(solve.Progress{Estimate: mdp.Interval{Lower: 1, Upper: 2}, Rounds: 3, Method: "krylov"})
	line := p.text(1500*time.Millisecond, false)
	got := []string{fit(line, 79), fit(line, 17), fit("模型模型", 5)}
	if want := []string{"1.5s solving  1.5 +/- 5.0e-01  round 3  krylov", "1.5s solving  1.5", "模型"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
