package format

import (
	"fmt"
	"testing"
)

func TestReadPolicyAlone(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"p.csv", "Action;why;State\nwait;cheap;worn\nfix;;broken\n", "[worn broken] [wait fix] {[0 0] []}"},
		{"p.csv", "state,action,probability\nworn,wait,3/4\ngood,wait,1\nworn,fix,25%\n", "[worn good] [wait fix] {[] [0.75 0.25 1]}"},
		{"p.npz", string(archiveWith(arr("action", "2,", 3, 1))), "[0 1] [3 1] {[0 0] []}"},
	} {
		m, p, err := ReadPolicyAlone(fileWith(t, c.name, c.file), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(m.StateNames, m.ActionNames, p); got != c.want {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
	for text, want := range map[string]string{
		"state,bias\n":                        "line 1…lacks action",
		"state,action\n":                      "no rows",
		"state,action\nworn,\n":               "line 2: action is empty",
		"state,action\nworn,fix\nworn,fix\n":  "line 3…also on line 2",
		"state,action\nworn,fix\nworn,wait\n": "line 3…sum to 2",
	} {
		_, _, err := ReadPolicyAlone(fileWith(t, "p.csv", text), Options{})
		wantError(t, err, want)
	}
}
