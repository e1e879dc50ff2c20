package linear

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Its actions are in another order than the walk's. It goes up below x = 2.5.
const savedPolicy = `{"format": "longrun linear policy", "version": 1, "features": "variables",
"variables": [{"name": "x", "lower": 0, "upper": 4}], "actions": ["up", "down"],
"weights": [[2.5, 0], [0, 1]]}`

func TestReadMatchesNames(t *testing.T) {
	p := must(Read(strings.NewReader(byteOrderMark + savedPolicy)))
	if got := must(p.Tabulate(t.Context(), walk("reward", 1, 0))).Action; !slices.Equal(got, []int32{1, 1, 1, 0, 0}) {
		t.Errorf("got %v", got)
	}
	other := must(Read(strings.NewReader(strings.Replace(savedPolicy, "down", "left", 1))))
	_, err := other.Tabulate(t.Context(), walk("reward", 1, 0))
	wantError(t, err, `does not know the action "down"`)
}

func TestSavedPolicyIsTheSame(t *testing.T) {
	m := builtin("access", nil)
	own := Own{
		Name: "mine", StateCount: 1, State: func(x []float64, out *Vector) { out.Add(0, x[0]) },
		ActionCount: 3, Action: func(x []float64, kind int, out *Vector) { out.Add(kind, x[1]); out.Add(2, float64(kind)) },
	}
	for _, features := range []Features{{}, must(ParseFeatures("poly:2 / tiles:2x3")), OwnFeatures(own)} {
		p, path := must(Learn(t.Context(), envOf(m), Options{Features: features, Steps: 3000})).Policy, filepath.Join(t.TempDir(), "policy")
		if err := p.WriteFile(path); err != nil || !IsPolicyFile(path) {
			t.Fatal(err)
		}
		read := must(ReadFile(path, own))
		if !slices.Equal(read.Weights(), p.Weights()) || !slices.Equal(must(read.Tabulate(t.Context(), m)).Action, must(p.Tabulate(t.Context(), m)).Action) {
			t.Errorf("%v: the policy changed", features)
		}
		if _, err := ReadFile(path); features.own != nil {
			wantError(t, err, `"mine" are written in Go`)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for _, c := range [][3]string{
		{savedPolicy, "", "line 1"},
		{savedPolicy, "[]", "one JSON object"},
		{"]]}", "]]", "line 3"},
		{"]]}", "]]}{}", "line 3"},
		{"longrun linear", "other", `lacks "format"`},
		{`"version": 1`, `"version": 2, "new": 1`, "version is 2"},
		{`"version": 1`, `"version": 1, "new": 1`, `unknown field "new"`},
		{`: "variables"`, `: "cubes"`, `unknown features "cubes"`},
		{`: "variables"`, `: "auto"`, "write out"},
		{`: "variables"`, `: "tiles:9999x9999"`, "more than"},
		{`"upper": 4`, `"upper": -4`, "lower end first"},
		{`"down"`, `"up"`, `named "up"`},
		{"2.5", "1e999", `line 3: "weights" cannot hold`},
		{"2.5", "null", "row 1"},
		{"0, 1]", "0]", "row 2"},
		{", [0, 1]", "", "has 1 rows"},
		{"2.5", strings.Repeat("0,", 2*MaxFeatures) + "0", "too many entries"},
	} {
		_, err := Read(strings.NewReader(strings.Replace(savedPolicy, c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}

func FuzzRead(f *testing.F) {
	f.Add(savedPolicy)
	for _, recipe := range []string{"poly:1", "poly:3/near:1", "tiles:1x2", "levels:1*poly:0+poly:0"} {
		f.Add(strings.Replace(savedPolicy, "variables", recipe, 1))
	}
	m := walk("reward", 1, 0)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		if table, err := p.Tabulate(t.Context(), m); err == nil && table.Validate(m) != nil {
			t.Fatal("the table is not a policy")
		}
		var saved bytes.Buffer
		if err := p.Write(&saved); err != nil || !slices.Equal(must(Read(&saved)).Weights(), p.Weights()) {
			t.Fatal("the policy changed", err)
		}
	})
}
