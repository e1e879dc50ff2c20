package format

import (
	"slices"
	"strings"
	"unicode"

	"github.com/longrun-mdp/longrun/internal/sheet"
)

// A role is what a column of a table means. The values are the names that we write.
type role string

const (
	stateRole       role = "state"
	actionRole      role = "action"
	nextRole        role = "next_state"
	probabilityRole role = "probability"
	rateRole        role = "rate"
	durationRole    role = "duration"
	startRole       role = "start"
	numberRole      role = "choice_number"
	outcomeRole     role = "idoutcome"

	// These go with a name, and are written as role:NAME.
	rewardRole   role = "reward"
	jumpRole     role = "jump"
	variableRole role = "var"
	labelRole    role = "label"

	noteRole    role = "note"    // ignored
	unnamedRole role = "unnamed" // ignored if it holds text
	otherRole   role = "other"   // a reward if it holds numbers, else ignored
)

// The rewards that a model optimises by default.
const (
	rewardName = "reward"
	costName   = "cost"
)

// A heading is the meaning of a cell of the header.
type heading struct {
	role role
	name string
}

func readHeading(cell string) heading {
	if prefix, rest, ok := strings.Cut(cell, ":"); ok {
		r := role(strings.ToLower(strings.TrimSpace(prefix)))
		name, err := sheet.Name([]byte(strings.TrimSpace(rest)))
		if err == nil && (r == rewardRole || r == jumpRole || r == variableRole || r == labelRole) {
			return heading{r, string(name)}
		}
	}
	key := keyOf(cell)
	switch key {
	case "state", "idstatefrom", "statefrom", "fromstate", "from", "currentstate":
		return heading{role: stateRole}
	}
	name, err := sheet.Name([]byte(cell))
	// pandas calls its index column "Unnamed: 0" after a round trip.
	if strings.HasPrefix(cell, "#") || strings.HasPrefix(cell, "Unnamed: ") {
		return heading{role: noteRole}
	} else if err != nil {
		return heading{role: unnamedRole}
	}
	switch key {
	case "action", "idaction":
		return heading{role: actionRole}
	case "nextstate", "idstateto", "stateto", "tostate", "to", "next":
		return heading{role: nextRole}
	case "probability", "prob":
		return heading{role: probabilityRole}
	case "rate", "duration", "start", "idoutcome":
		return heading{role: role(key)}
	case "choicenumber":
		return heading{role: numberRole}
	case "reward", "rewards", "cost", "costs":
		return heading{rewardRole, strings.TrimSuffix(key, "s")}
	case "jumpreward", "jumpcost":
		return heading{jumpRole, strings.TrimPrefix(key, "jump")}
	case "note", "notes", "comment", "comments", "remark", "remarks", "description", "index":
		return heading{role: noteRole}
	}
	return heading{otherRole, string(name)}
}

// keyOf drops case, spacing, punctuation and a unit in brackets from a heading.
func keyOf(cell string) string {
	if i := strings.IndexAny(cell, "(["); i > 0 && strings.ContainsAny(cell[len(cell)-1:], ")]") {
		cell = cell[:i]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// cell returns the plainest text that readHeading takes for h.
func (h heading) cell() string {
	if h.name == "" {
		return string(h.role)
	}
	short := sheet.Escape(h.name)
	if h.role == jumpRole {
		short = "jump_" + short
	}
	back := readHeading(short)
	if back == h || h.role == rewardRole && back == (heading{otherRole, h.name}) && misspeltRole(h.name) == "" {
		return short
	}
	return string(h.role) + ":" + sheet.Escape(h.name)
}

// misspeltRole returns the optional role that name misses by one slip, or "".
// Without these two a table would still load, as another model.
func misspeltRole(name string) role {
	for _, r := range []role{actionRole, durationRole} {
		a, b := keyOf(name), string(r)
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		keepsFirstLetter := len(b) < len(r)
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
		if keepsFirstLetter && (swapped || max(len(a), len(b)) == 1) {
			return r
		}
	}
	return ""
}

type headings []heading

func readHeadings(header []string) headings {
	all := make(headings, len(header))
	for i, cell := range header {
		all[i] = readHeading(cell)
	}
	// Row numbers, as pandas and R write them.
	for i := 0; i < len(all) && all[i].role == unnamedRole; i++ {
		all[i].role = noteRole
	}
	return all
}

// index returns the column with a role that has no name, or -1.
func (all headings) index(r role) int { return slices.Index(all, heading{role: r}) }

// lacks returns those of the roles that no column has.
func (all headings) lacks(roles ...role) (missing []string) {
	for _, r := range roles {
		if all.index(r) < 0 {
			missing = append(missing, string(r))
		}
	}
	return missing
}

// checkOnce refuses two columns with the same meaning, among those that matter.
func (all headings) checkOnce(t *sheet.Table, matters func(role) bool) error {
	seen := map[heading]int{}
	for i, h := range all {
		if first, twice := seen[h]; twice && matters(h.role) {
			return sheet.Errorf(t.Line, "columns %d and %d, %s and %s, mean the same; rename or delete one",
				first+1, i+1, sheet.Quote(t.Header[first]), sheet.Quote(t.Header[i]))
		}
		seen[h] = i
	}
	return nil
}
