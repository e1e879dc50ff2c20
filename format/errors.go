package format

import (
	"errors"
	"fmt"

	"github.com/longrun-mdp/longrun/internal/sheet"
)

func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// place words a state and an action as [mdp.Error] does. The action may be empty.
func place(state, action string) string {
	if action == "" {
		return "state " + sheet.Quote(state)
	}
	return fmt.Sprintf("state %s, action %s", sheet.Quote(state), sheet.Quote(action))
}

func nameError(t *sheet.Table, column int, place string, err error) error {
	return cellError(t, column, place, err, "fill it in on every row, and delete rows of totals, units or notes")
}

func numberError(t *sheet.Table, column int, place string, err error) error {
	return cellError(t, column, place, err, "write a number on every row, 0 if there is none")
}

// cellError completes what err says about a cell of the current row.
func cellError(t *sheet.Table, column int, place string, err error, ifEmpty string) error {
	if errors.Is(err, sheet.ErrEmpty) {
		err = fmt.Errorf("%w; %s", err, ifEmpty)
	}
	if place != "" {
		place += ": "
	}
	return sheet.Errorf(t.Line, "%s%s %w", place, t.Header[column], err)
}
