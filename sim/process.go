package sim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A process is a running program together with all that it starts.
type process struct {
	cmd        *exec.Cmd
	killFamily func()
	exited     chan struct{}
	stderr     tail
	stderrPipe *os.File
	stderrRead chan struct{}
}

// startProcess makes its own pipes, as those of exec.Cmd close when the process
// exits, before its last words are read.
func startProcess(cmd *exec.Cmd) (*process, Stream, error) {
	stdin, requests, err1 := os.Pipe()
	replies, stdout, err2 := os.Pipe()
	complaints, stderr, err3 := os.Pipe()
	defer closeFiles(stdin, stdout, stderr)
	p := &process{cmd: cmd, exited: make(chan struct{}), stderrPipe: complaints, stderrRead: make(chan struct{})}
	err := errors.Join(err1, err2, err3)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		p.killFamily, err = startFamily(cmd)
	}
	if err != nil {
		closeFiles(requests, replies, complaints)
		return nil, Stream{}, err
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // farewell reads the status
	}()
	go func() {
		defer close(p.stderrRead)
		_, _ = io.Copy(&p.stderr, complaints)
	}()
	return p, Stream{replies, requests}, nil
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (p *process) exitsWithin(limit time.Duration) bool { return closesWithin(p.exited, limit) }

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// farewell describes an exit that has happened.
func (p *process) farewell() error {
	if state := p.cmd.ProcessState; state == nil || !state.Success() {
		return fmt.Errorf("it ended (%v); run the command by itself to see that it starts and replies", state)
	}
	return errors.New("it ended (exit status 0); it must send the handshake, then reply until its input ends")
}

// kill ends the whole family, and collects the rest of its standard error.
func (p *process) kill() {
	p.killFamily()
	_ = p.cmd.Process.Kill() // in case it has left the family
	p.exitsWithin(timeToFinish)
	closesWithin(p.stderrRead, timeToFinish)
	p.stderrPipe.Close()
}

// A tail keeps the end of what is written to it.
type tail struct {
	lock sync.Mutex
	text []byte
}

const tailBytes, tailLines = 4096, 20

func (t *tail) Write(text []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[:copy(t.text, t.text[max(len(t.text)-tailBytes, 0):])]
	return len(text), nil
}

func (t *tail) String() string {
	t.lock.Lock()
	defer t.lock.Unlock()
	text := strings.ReplaceAll(strings.ToValidUTF8(string(t.text), "?"), "\r\n", "\n")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
