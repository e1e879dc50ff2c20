package cli

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/longrun-mdp/longrun/solve"
)

const (
	// quietSpell keeps the line from flashing by in a short run.
	quietSpell  = 200 * time.Millisecond
	redrawEvery = 100 * time.Millisecond
	eraseRest   = "\x1b[K"
)

// A progress is a live line on a terminal. It has its own clock, because one
// round of the solver may take seconds. A nil one shows nothing.
type progress struct {
	doing          string
	latest         atomic.Pointer[solve.Progress]
	detail         atomic.Pointer[string]
	stopped, ended chan struct{}
}

// startProgress returns nil unless standard error is a terminal. Write nothing
// else until the line is stopped.
func (a *app) startProgress(ctx context.Context, doing string) *progress {
	if a.quiet || !isTerminal(a.stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	p := &progress{doing: doing, stopped: make(chan struct{}), ended: make(chan struct{})}
	go p.draw(ctx, a.stderr.(*os.File), a.began)
	return p
}

func (p *progress) update(latest solve.Progress) { p.latest.Store(&latest) }

// describe shows a command's own account of where it stands.
func (p *progress) describe(detail string) { p.detail.Store(&detail) }

// stop clears the line.
func (p *progress) stop() {
	if p != nil {
		close(p.stopped)
		<-p.ended
	}
}

func (p *progress) draw(ctx context.Context, terminal *os.File, began time.Time) {
	defer close(p.ended)
	ticks := time.NewTicker(redrawEvery)
	defer ticks.Stop()
	for drawn := false; ; {
		select {
		case <-p.stopped:
			if drawn {
				fmt.Fprint(terminal, "\r", eraseRest)
			}
			return
		case <-ticks.C:
			if elapsed := time.Since(began); elapsed >= quietSpell {
				fmt.Fprint(terminal, "\r", fit(p.text(elapsed, ctx.Err() != nil), roomOn(terminal)), eraseRest)
				drawn = true
			}
		}
	}
}

// text puts first what should survive a narrow terminal.
func (p *progress) text(elapsed time.Duration, stopping bool) string {
	text := fmt.Sprintf("%.1fs ", elapsed.Seconds())
	if stopping {
		return text + "finishing; Ctrl-C again quits at once"
	}
	text += printable(p.doing)
	if detail := p.detail.Load(); detail != nil {
		text += "  " + *detail
	}
	if latest := p.latest.Load(); latest != nil {
		text += fmt.Sprintf("  %s +/- %.1e  round %d  %s",
			numberText(latest.Estimate.Mid()), latest.Estimate.Width()/2, latest.Rounds, latest.Method)
	}
	return text
}

// roomOn leaves the last column free, as filling it may wrap the line.
func roomOn(terminal *os.File) int {
	const usualWidth = 80
	width, _, err := term.GetSize(int(terminal.Fd()))
	if err != nil || width < 1 {
		width = usualWidth
	}
	return width - 1
}

// fit cuts text to so many columns, allowing two for any character beyond ASCII.
func fit(text string, columns int) string {
	for i, r := range text {
		if columns -= min(utf8.RuneLen(r), 2); columns < 0 {
			return text[:i]
		}
	}
	return text
}
