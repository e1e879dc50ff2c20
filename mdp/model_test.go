package mdp

import "testing"

func TestFindState(t *testing.T) {
	d := twoStates()
	named := mustNew(t, d)
	d.StateNames = nil
	for m, names := range map[*Model][2]string{named: {"high", "1"}, mustNew(t, d): {"1", "2"}} {
		if s, err := m.FindState(names[0]); s != 1 || err != nil {
			t.Errorf("%q is state %d, error %v", names[0], s, err)
		}
		_, err := m.FindState(names[1])
		wantError(t, err, "no state")
	}
}

func TestFindReward(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		rewards []string
		name    string
		want    int
	}{
		{[]string{"cost", "reward"}, "", 1},
		{[]string{"time", "cost"}, "", 1},
		{[]string{"time"}, "", 0},
		{[]string{"time", "fuel"}, "fuel", 1},
		{[]string{"time", "fuel"}, "#1", 0},
		{[]string{"time", "fuel"}, "#3", none},
		{[]string{"time", "fuel"}, "", none},
		{nil, "", none},
	} {
		d := twoStates()
		d.Rewards = nil
		for _, name := range c.rewards {
			d.Rewards = append(d.Rewards, Reward{Name: name})
		}
		got, err := mustNew(t, d).FindReward(c.name)
		if err != nil {
			got = none
		}
		if got != c.want {
			t.Errorf("%q among %v: got %d, want %d", c.name, c.rewards, got, c.want)
		}
	}
}
