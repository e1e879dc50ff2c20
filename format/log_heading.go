package format

import (
	"slices"
	"strings"

	"github.com/longrun-mdp/longrun/internal/sheet"
)

// The roles that only a log has.
const (
	episodeRole role = "episode"
	stepRole    role = "step"
	doneRole    role = "done"
	countRole   role = "count"
)

var logRoles = map[string]role{
	"obs": stateRole, "observation": stateRole,
	"nextobs": nextRole, "nextobservation": nextRole, "newstate": nextRole, "statenext": nextRole, "successor": nextRole,
	"episode": episodeRole, "episodeid": episodeRole, "trajectory": episodeRole, "trajectoryid": episodeRole, "run": episodeRole, "runid": episodeRole,
	"step": stepRole, "timestep": stepRole,
	"done": doneRole, "terminal": doneRole, "terminated": doneRole, "truncated": doneRole,
	"count": countRole,
}

// readLogHeadings gives the column that is named reward, if any, the reward's role.
func readLogHeadings(header []string, reward string) headings {
	all := readHeadings(header)
	for i, h := range all {
		if h.role != otherRole {
			continue
		}
		if reward != "" && (h.name == reward || keyOf(h.name) == keyOf(reward)) {
			all[i] = heading{rewardRole, reward}
		} else if r, ok := logRoles[keyOf(h.name)]; ok {
			all[i] = heading{role: r}
		}
	}
	return all
}

// rewardColumn returns the column of the named reward, or of the default one, or -1.
func (all headings) rewardColumn(name string) int {
	names := []string{name, strings.ToLower(name)}
	if name == "" {
		names = []string{rewardName, costName}
	}
	for _, name := range names {
		if at := slices.Index(all, heading{rewardRole, name}); at >= 0 {
			return at
		}
	}
	return -1
}

// logColumns holds the place of each column, or -1.
type logColumns struct {
	state, action, reward, next, episode, step, count int
	done                                              []int
}

func (r *logReader) openLog(source sheet.Source) (*sheet.Table, error) {
	t, err := sheet.Open(source, r.opt.Decimal, func(header []string) []string {
		all := readLogHeadings(header, r.opt.Reward)
		missing := all.lacks(stateRole, actionRole)
		switch {
		case all.rewardColumn(r.opt.Reward) >= 0:
			return missing
		case r.opt.Reward != "":
			return append(missing, r.opt.Reward)
		}
		return append(missing, "reward (or cost)")
	})
	if err != nil {
		return nil, err
	}
	all := readLogHeadings(t.Header, r.opt.Reward)
	r.at = logColumns{
		state: all.index(stateRole), action: all.index(actionRole), reward: all.rewardColumn(r.opt.Reward), next: all.index(nextRole),
		episode: all.index(episodeRole), step: all.index(stepRole), count: all.index(countRole),
	}
	r.log.Reward, r.log.Trajectory = all[r.at.reward].name, r.at.next < 0
	for i, h := range all {
		if err := r.placeColumn(t, i, h); err != nil {
			return nil, err
		}
	}
	return t, all.checkOnce(t, func(role role) bool {
		return slices.Contains([]string{"state", "action", "next_state", "reward", "count"}, string(role)) ||
			r.log.Trajectory && (role == episodeRole || role == stepRole)
	})
}

// placeColumn refuses a column whose neglect would change what the log means.
func (r *logReader) placeColumn(t *sheet.Table, i int, h heading) error {
	refuse := func(why string) error {
		return sheet.Errorf(t.Line, "the column %s %s; to ignore the column, start its name with #", sheet.Quote(t.Header[i]), why)
	}
	key := keyOf(h.name)
	switch h.role {
	case probabilityRole:
		return refuse("belongs in a model, which 'longrun solve' reads, and not in a log")
	case rateRole, durationRole:
		return refuse("makes time continuous, but a log is fitted in discrete time only")
	case countRole:
		if r.log.Trajectory {
			return refuse("repeats a transition, which needs a next_state column")
		}
	case doneRole:
		r.at.done = append(r.at.done, i)
	case otherRole:
		if r.log.Trajectory && (strings.Contains(key, "next") || strings.Contains(key, "state")) {
			return refuse("may hold the next state; if so, name it next_state")
		}
		if r.log.Trajectory && r.at.episode < 0 && strings.HasPrefix(key, "epi") {
			return refuse("may tell episodes apart; if so, name it episode")
		}
		r.log.Ignored = append(r.log.Ignored, t.Header[i])
	}
	return nil
}
