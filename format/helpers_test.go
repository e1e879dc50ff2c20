package format

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

const (
	header = "state,action,next_state,probability,reward\n"
	rows   = "good,wait,good,0.75,1200.5\ngood,wait,worn,0.25,1200.5\nworn,fix,good,1,-3.125\nworn,wait,worn,1,0.5\n"
	// machine is a clean table, exactly as WriteTable writes it.
	machine = header + rows
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) (*mdp.Model, error) {
	return ReadTable(strings.NewReader(text), "m.csv", Options{})
}

func fileWith[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantTable checks that a model was read and is the one in a clean table.
func wantTable(t *testing.T, m *mdp.Model, err error, want string) {
	t.Helper()
	var got strings.Builder
	if err == nil {
		err = WriteTable(&got, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

// wantError checks that an error has each of the phrases that … separates.
func wantError(t *testing.T, err error, phrases string) {
	t.Helper()
	for phrase := range strings.SplitSeq(phrases, "…") {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got error %v\nwant one with %q", err, phrase)
		}
	}
}

// meaning spells out everything in a model that a file must keep.
func meaning(m *mdp.Model) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v %v %v %v %#v %#v\n", m.Rows, m.Time, m.Duration, m.Start, m.Variables, m.Labels)
	for s := range m.States() {
		fmt.Fprintf(&b, "%q:", m.StateName(s))
		for a := range m.Actions(s) {
			fmt.Fprintf(&b, " %q", m.ActionName(s, a))
		}
		b.WriteByte('\n')
	}
	for i, r := range m.Rewards {
		fmt.Fprintf(&b, "%q:", r.Name)
		for c, expected := range m.Expected(i) {
			fmt.Fprint(&b, " ", expected+0)
			for k := int(m.RowStart[c]); k < int(m.RowStart[c+1]); k++ {
				ofChoice, ofJump := valueOrZero(r.Choice, c), valueOrZero(r.Transition, k)
				if m.Time != mdp.Continuous {
					ofChoice, ofJump = ofChoice+ofJump, 0
				}
				fmt.Fprint(&b, "/", ofChoice, ofJump)
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func wantSameModel(t *testing.T, got, want *mdp.Model) {
	t.Helper()
	if g, w := meaning(got), meaning(want); g != w {
		t.Fatalf("got\n%.2000s\nwant\n%.2000s", g, w)
	}
}
