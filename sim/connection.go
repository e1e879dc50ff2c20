package sim

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// timeToFinish is what a program gets to exit by itself after its input ends.
	timeToFinish = 2 * time.Second
	// moment is long enough for output that is already on its way.
	moment = 250 * time.Millisecond
)

var errClosed = errors.New("the program has been closed")

// A connection exchanges lines with one program. Goroutines of its own do the
// reading and writing, so that no stream can block the caller.
type connection struct {
	ctx     context.Context
	title   string
	stream  Stream
	child   *process // nil for a stream
	timeout time.Duration

	outgoing chan []byte
	incoming chan []byte
	// readErr may be read once incoming is closed.
	readErr error
	closed  chan struct{}
	closing sync.Once
	// failure is the first error, which every later call repeats.
	failure error
}

func newConnection(ctx context.Context, title string, stream Stream, child *process, timeout time.Duration) *connection {
	if timeout == 0 {
		timeout = DefaultTimeout
	}
	c := &connection{
		ctx: ctx, title: title, stream: stream, child: child, timeout: timeout,
		outgoing: make(chan []byte, 1), incoming: make(chan []byte, 1), closed: make(chan struct{}),
	}
	go c.read()
	go c.write()
	go func() {
		select {
		case <-ctx.Done():
			c.close(moment)
		case <-c.closed:
		}
	}()
	return c
}

func (c *connection) read() {
	defer close(c.incoming)
	lines := bufio.NewScanner(c.stream.Replies)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	lines.Split(newLineSplitter())
	for lines.Scan() {
		select {
		case c.incoming <- bytes.Clone(lines.Bytes()):
		case <-c.closed: // keep reading, so that a last print cannot block the exit
		}
	}
	c.readErr = lines.Err()
}

// newLineSplitter is bufio.ScanLines, but does not search the start of a long
// line again each time that more of it arrives.
func newLineSplitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (c *connection) write() {
	for {
		select {
		case line := <-c.outgoing:
			// A failed write shows as an exit or a missing reply, which says more.
			_, _ = c.stream.Requests.Write(line)
		case <-c.closed:
			return
		}
	}
}

// exchange sends a message and decodes the reply. Pass its error to fail.
func (c *connection) exchange(ctx context.Context, message, reply any) error {
	if c.failure != nil {
		return c.failure
	}
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	select {
	case <-c.closed:
		return errClosed
	case extra, ok := <-c.incoming:
		if !ok {
			return c.whyEnded()
		}
		return fmt.Errorf("it sent %s unasked; send one line for each request, and print anything else to standard error", excerpt(extra))
	default:
	}
	select {
	case c.outgoing <- append(line, '\n'):
	default:
		return errors.New("it replies without reading its requests")
	}
	return c.receive(ctx, reply)
}

func (c *connection) receive(ctx context.Context, reply any) error {
	var due, late, drained <-chan time.Time
	if c.timeout > 0 {
		timer := time.NewTimer(c.timeout)
		defer timer.Stop()
		due = timer.C
	}
	var exited <-chan struct{}
	if c.child != nil {
		exited = c.child.exited
	}
	for {
		select {
		case line, ok := <-c.incoming:
			if !ok {
				return c.whyEnded()
			}
			return decode(line, reply)
		case <-exited: // a child of the program may still hold the pipe open
			exited, drained = nil, time.After(moment)
		case <-drained:
			return c.child.farewell()
		case <-due: // after Ctrl-Z, the reply may be waiting unread
			late = time.After(moment)
		case <-late:
			return fmt.Errorf("%w within %v; end each line with a newline and flush it, or raise the reply timeout", ErrNoReply, c.timeout)
		case <-ctx.Done():
			return ctx.Err()
		case <-c.closed:
			return errClosed
		}
	}
}

func (c *connection) whyEnded() error {
	switch {
	case errors.Is(c.readErr, bufio.ErrTooLong):
		return fmt.Errorf(`it sent a line of more than %d MiB; end each reply with a newline, and group equal outcomes or declare a smaller "batch"`, MaxLine>>20)
	case c.readErr != nil:
		return c.readErr
	case c.child != nil && c.child.exitsWithin(timeToFinish):
		return c.child.farewell()
	}
	return errors.New("it closed its output; it must reply until its input ends")
}

// fail ends the program, and returns the error for this call and all later ones.
// The end of a context is not the program's fault, and is returned as it is.
func (c *connection) fail(during string, err error) error {
	if c.failure != nil {
		return c.failure
	}
	select {
	case <-c.closed: // whatever went wrong follows from that
		err = errClosed
	default:
	}
	if c.ctx.Err() != nil {
		err = c.ctx.Err()
	}
	if c.failure = err; err == errClosed || err == context.Canceled || err == context.DeadlineExceeded {
		c.close(moment)
		return err
	}
	c.close(0)
	failure := &ProgramError{Program: c.title, During: during, Err: err}
	if c.child != nil {
		failure.Stderr = c.child.stderr.String()
	}
	c.failure = failure
	return failure
}

// close returns once the program is gone. It is safe for concurrent use.
func (c *connection) close(grace time.Duration) {
	c.closing.Do(func() {
		close(c.closed)
		if c.child != nil && grace == 0 {
			c.child.kill() // first, or its complaints about the closed input would hide the cause
		}
		closeIfCloser(c.stream.Requests)
		if c.child != nil && grace > 0 {
			c.child.exitsWithin(grace)
			c.child.kill()
		}
		closeIfCloser(c.stream.Replies)
	})
}

func closeIfCloser(end any) {
	if closer, ok := end.(io.Closer); ok {
		closer.Close()
	}
}
