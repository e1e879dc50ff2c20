package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// Limits on a [Program].
const (
	// DefaultTimeout is how long a program may take over each reply.
	DefaultTimeout = time.Minute
	// MaxLine is the most bytes in one line from a program.
	MaxLine = 64 << 20
	// MaxProgramSize is the most states, and the most state-action pairs, of a program.
	MaxProgramSize = 10_000_000
	// MaxWorkers is the most processes of one simulator.
	MaxWorkers = 1024
)

// A Program is a system in any language that speaks the protocol of
// docs/protocol.md. Give exactly one of Command, Args and Streams.
//
// A process and its children run apart from the terminal, so Ctrl-C does not
// reach them. They are ended by Close, by the first error, by the end of the
// context, and by the death of the calling process.
type Program struct {
	// Command is a line for the shell: sh, or cmd on Windows.
	Command string
	// Args is an executable and its arguments, run without a shell.
	Args []string
	// Streams reach programs that are already running: one for an environment,
	// one for each worker of a simulator.
	Streams []Stream
	// Workers is the number of processes that share a batch. The default is one.
	Workers int
	// Timeout bounds the wait for the handshake and for each reply. Zero means
	// [DefaultTimeout], and a negative one no bound.
	Timeout time.Duration
	Overrides
}

// A Stream joins longrun to a running program, as a pair of inherited pipes
// does. Each end that is an [io.Closer] is closed after use.
type Stream struct {
	Replies  io.Reader
	Requests io.Writer
}

// ErrNoReply is wrapped by the error for a program that outlasts its timeout.
var ErrNoReply = errors.New("it did not reply")

// A ProgramError says how a [Program] failed. The program has been ended.
type ProgramError struct {
	// Program is the command, or empty for a stream.
	Program string
	// During names the exchange that failed, as in "step 12".
	During string
	Err    error
	// Stderr is the last that the program wrote to its standard error.
	Stderr string
}

func (e *ProgramError) Error() string {
	text := "the program"
	if e.Program != "" {
		text += " " + excerpt([]byte(e.Program))
	}
	text += fmt.Sprintf(" failed at %s: %v", e.During, e.Err)
	if e.Stderr != "" {
		text += "\nits last standard error:\n  " + strings.ReplaceAll(e.Stderr, "\n", "\n  ")
	}
	return text
}

func (e *ProgramError) Unwrap() error { return e.Err }

// workers checks p and returns its number of connections.
func (p Program) workers() (int, error) {
	ways := 0
	for _, size := range []int{len(strings.TrimSpace(p.Command)), len(p.Args), len(p.Streams)} {
		ways += min(size, 1)
	}
	for _, s := range p.Streams {
		if s.Replies == nil || s.Requests == nil {
			return 0, errors.New("a stream needs both Replies and Requests")
		}
	}
	switch {
	case ways != 1:
		return 0, errors.New("a program needs exactly one of Command, Args and Streams")
	case p.Workers < 0 || p.Workers > MaxWorkers:
		return 0, fmt.Errorf("there are %d workers; there must be 1 to %d", p.Workers, MaxWorkers)
	case len(p.Streams) > 0:
		return len(p.Streams), nil
	}
	return max(p.Workers, 1), nil
}

// connect starts a worker, or joins its stream.
func (p Program) connect(ctx context.Context, worker int) (*connection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(p.Streams) > 0 {
		return newConnection(ctx, "", p.Streams[worker], nil, p.Timeout), nil
	}
	title, cmd := p.Command, shellCommand(p.Command)
	if len(p.Args) > 0 {
		title, cmd = strings.Join(p.Args, " "), exec.Command(p.Args[0], p.Args[1:]...)
	}
	child, stream, err := startProcess(cmd)
	if err != nil {
		return nil, &ProgramError{Program: title, During: "the start", Err: err}
	}
	return newConnection(ctx, title, stream, child, p.Timeout), nil
}

const duringHandshake = "the handshake"

// greet reads the handshake.
func (p Program) greet(c *connection) (*handshake, *declaration, error) {
	var h handshake
	if err := c.receive(context.Background(), &h); err != nil {
		return nil, nil, c.fail(duringHandshake, err)
	}
	d, err := newDeclaration(&h, p.Overrides)
	if err != nil {
		return nil, nil, c.fail(duringHandshake, err)
	}
	return &h, d, nil
}
