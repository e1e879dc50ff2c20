package linear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/longrun-mdp/longrun/sim"
)

const (
	// MaxFeatures is the most features, of states and of actions together.
	MaxFeatures = 1 << 20
	// MaxLSTDFeatures is the most that [LSTD] takes, as it keeps a square matrix.
	MaxLSTDFeatures = 2048
	// AutoFeatures is what the recipe "auto" and the zero [Features] stand for.
	AutoFeatures = "poly:3+levels:2*poly:1/near:1+poly:1"

	longestRecipe = 200
	highestDegree = 10
)

// Features says how to describe states, whose features carry the bias, and
// actions, whose features carry the differences between actions and so the
// policy. The zero value is [AutoFeatures].
type Features struct {
	state, action string
	own           *Own
}

// Own is features written in Go. Its functions get the state variables in the
// order of [sim.Info], and must not keep their arguments.
type Own struct {
	// Name identifies the features in a saved policy. Change it when they change.
	Name string
	// State adds the features of a state, with indices below StateCount.
	StateCount int
	State      func(variables []float64, out *Vector)
	// Action adds the features of taking a kind of action in a state, with indices
	// below ActionCount. If it is nil, each kind gets its own copy of State's.
	ActionCount int
	Action      func(variables []float64, kind int, out *Vector)
}

// OwnFeatures returns features that call the given functions.
func OwnFeatures(own Own) Features { return Features{own: &own} }

// ParseFeatures reads a recipe: "auto", or terms joined by + and crossed by *:
//
//	poly:D     all monomials of the variables up to total degree D
//	near:D     the same in 1/(1 + x), with x measured from its lower end
//	tiles:GxN  G shifted grids, each with N tiles along every variable
//	levels:N   for each variable, indicators of its N lowest whole values
//	variables  a constant and the variables themselves
//
// "STATE/ACTION" gives the two parts separately; otherwise one recipe serves
// both. Each kind of action has its own weights for the action part.
func ParseFeatures(recipe string) (Features, error) {
	if len(recipe) > longestRecipe {
		return Features{}, fmt.Errorf("the features are described in %d characters; the limit is %d", len(recipe), longestRecipe)
	}
	if recipe = strings.Join(strings.Fields(recipe), ""); recipe == "auto" {
		recipe = AutoFeatures
	}
	state, action, separate := strings.Cut(recipe, "/")
	if !separate {
		action = state
	}
	for _, part := range []string{state, action} {
		// Without variables this checks only the words.
		if _, err := buildRecipe(part, nil); err != nil {
			return Features{}, err
		}
	}
	return Features{state: state, action: action}, nil
}

// String returns the recipe, or the name of [Own] features.
func (f Features) String() string {
	switch {
	case f.own != nil:
		return f.own.Name
	case f.state == "":
		return AutoFeatures
	case f.state == f.action:
		return f.state
	}
	return f.state + "/" + f.action
}

func buildRecipe(recipe string, variables []sim.Variable) (basis, error) {
	fold := func(separator string, combine func(a, b basis) (basis, error)) (basis, error) {
		left, right, _ := strings.Cut(recipe, separator)
		a, err := buildRecipe(left, variables)
		if err != nil {
			return basis{}, err
		}
		b, err := buildRecipe(right, variables)
		if err != nil {
			return basis{}, err
		}
		return combine(a, b)
	}
	switch {
	case strings.Contains(recipe, "+"):
		return fold("+", joined)
	case strings.Contains(recipe, "*"):
		return fold("*", crossed)
	}
	return buildTerm(recipe, variables)
}

var coordinates = map[string]func(sim.Variable, float64) float64{"poly": unit, "near": nearness}

func buildTerm(term string, variables []sim.Variable) (basis, error) {
	number := func(text string, least, most int) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= least && n <= most
	}
	switch name, argument, _ := strings.Cut(term, ":"); {
	case term == "variables":
		return identity(variables)
	case coordinates[name] != nil:
		if degree, ok := number(argument, 0, highestDegree); ok {
			return polynomials(variables, degree, coordinates[name])
		}
		return basis{}, fmt.Errorf("%q needs a degree from 0 to %d, as in %s:2", term, highestDegree, name)
	case name == "levels":
		if count, ok := number(argument, 1, MaxFeatures); ok {
			return levels(variables, count)
		}
		return basis{}, fmt.Errorf("%q needs a number of levels from 1 to %d, as in levels:3", term, MaxFeatures)
	case name == "tiles":
		first, second, _ := strings.Cut(argument, "x")
		grids, gridsOK := number(first, 1, MaxFeatures)
		if across, ok := number(second, 1, MaxFeatures); ok && gridsOK {
			return tiles(variables, grids, across)
		}
		return basis{}, fmt.Errorf("%q needs numbers of grids and of tiles along a variable, each from 1 to %d, as in tiles:4x8", term, MaxFeatures)
	}
	return basis{}, fmt.Errorf("unknown features %q; use auto, or join poly:D, near:D, tiles:GxN, levels:N and variables with + and *", term)
}

// A featureMap is Features applied to one environment's variables and kinds.
type featureMap struct {
	Features
	variables  []sim.Variable
	kinds      []string
	ofState    basis
	perKind    basis // unless own.Action replaces it
	actionSize int
}

func (f Features) apply(variables []sim.Variable, kinds []string) (m *featureMap, err error) {
	if err := checkDeclarations(variables, kinds); err != nil {
		return nil, err
	}
	if f == (Features{}) {
		f.state, f.action, _ = strings.Cut(AutoFeatures, "/")
	}
	m = &featureMap{Features: f, variables: slices.Clone(variables), kinds: slices.Clone(kinds)}
	if f.own != nil {
		m.ofState = basis{f.own.StateCount, f.own.State}
		m.perKind, err = m.ofState, f.own.check()
	} else if m.ofState, err = buildRecipe(f.state, m.variables); err == nil {
		m.perKind, err = buildRecipe(f.action, m.variables)
	}
	actionSize := float64(m.perKind.size) * float64(len(kinds))
	if m.ownActions() {
		actionSize = float64(f.own.ActionCount)
	}
	if err := cmp.Or(err, checkSize(float64(m.ofState.size)+actionSize)); err != nil {
		return nil, fmt.Errorf("features %q on %d variables and %d kinds of action: %w", f, len(variables), len(kinds), err)
	}
	m.actionSize = int(actionSize)
	return m, nil
}

func (o *Own) check() error {
	if o.State == nil || o.StateCount < 1 || o.Action != nil && o.ActionCount < 1 {
		return errors.New("they need a State function and a positive StateCount, and with an Action function a positive ActionCount")
	}
	return nil
}

func checkDeclarations(variables []sim.Variable, kinds []string) error {
	if len(variables) == 0 {
		return errors.New("linear features need state variables, and there are none; declare some, or learn a table")
	}
	if len(kinds) == 0 {
		return errors.New("linear features need the names of all kinds of action, and there are none; declare them")
	}
	for _, v := range variables {
		if width := v.Range.Width(); !finite(width) || width < 0 {
			return fmt.Errorf("the variable %q has the range %v; it must be finite, lower end first", v.Name, v.Range)
		}
	}
	return cmp.Or(checkDistinct("variables", variableNames(variables)), checkDistinct("kinds of action", kinds))
}

func checkDistinct(what string, names []string) error {
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two %s are named %q; rename one", what, sorted[i])
		}
	}
	return nil
}

func variableNames(variables []sim.Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

func (m *featureMap) ownActions() bool { return m.own != nil && m.own.Action != nil }

// size counts the weights of a value function: those of states, then of actions.
func (m *featureMap) size() int { return m.ofState.size + m.actionSize }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
