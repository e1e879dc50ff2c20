package main

import (
	"encoding/json"
	"errors"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"longrun": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../../examples"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "encloses": encloses},
	})
}

// exits STATUS ARG... runs longrun and requires an exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("longrun", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// encloses FRACTION [FIELD] requires the interval in the JSON on standard output,
// or in one of its fields, to hold an exact number.
func encloses(ts *testscript.TestScript, negated bool, args []string) {
	text := []byte(ts.ReadFile("stdout"))
	if len(args) > 1 {
		var fields map[string]json.RawMessage
		ts.Check(json.Unmarshal(text, &fields))
		text = fields[args[1]]
	}
	var ends struct{ Lower, Upper json.Number }
	ts.Check(json.Unmarshal(text, &ends))
	exact := func(text string) *big.Rat {
		x, ok := new(big.Rat).SetString(text)
		if !ok {
			ts.Fatalf("%q is not a number", text)
		}
		return x
	}
	x := exact(args[0])
	if inside := exact(ends.Lower.String()).Cmp(x) <= 0 && x.Cmp(exact(ends.Upper.String())) <= 0; inside == negated {
		ts.Fatalf("%s in [%s, %s] is %v", args[0], ends.Lower, ends.Upper, inside)
	}
}
