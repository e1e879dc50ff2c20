//go:build unix

package sim

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// stubborn returns a command that ignores its input and has a child, and a
// function that waits until both are gone: until nobody holds a named pipe.
func stubborn(t *testing.T) (command string, wantGone func()) {
	path := filepath.Join(t.TempDir(), "alive")
	if err := exec.Command("mkfifo", path).Run(); err != nil {
		t.Skip(err)
	}
	gone := make(chan struct{})
	go func() {
		pipe := must(os.Open(path))
		defer pipe.Close()
		must(io.ReadAll(pipe))
		close(gone)
	}()
	return fmt.Sprintf("exec 9>'%s'; sleep 100 & echo '%s'; ", path, openHello), func() {
		if !closesWithin(gone, 30*time.Second) {
			t.Error("a process was left behind")
		}
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	t.Run("close", func(t *testing.T) {
		t.Parallel()
		command, wantGone := stubborn(t)
		must(Program{Command: command + "sleep 100"}.Env(t.Context())).Close()
		wantGone()
	})
	t.Run("exit while a child holds the output", func(t *testing.T) {
		t.Parallel()
		command, wantGone := stubborn(t)
		wantError(t, walk(t.Context(), Program{Command: command + "read line; exit 7"}), "exit status 7")
		wantGone()
	})
	t.Run("cancel", func(t *testing.T) {
		t.Parallel()
		command, wantGone := stubborn(t)
		ctx, cancel := context.WithCancel(t.Context())
		env := must(Program{Command: command + "sleep 100", Timeout: -1}.Env(ctx))
		go cancel()
		if _, err := env.Reset(1); err != context.Canceled {
			t.Errorf("got %v", err)
		}
		wantGone()
	})
	t.Run("the caller is killed", func(t *testing.T) {
		t.Parallel()
		command, wantGone := stubborn(t)
		args := child("host "+command+"sleep 100", "ready", "hang").Args
		host := exec.Command(args[0], args[1:]...)
		output := must(host.StdoutPipe())
		must(0, host.Start())
		must(bufio.NewReader(output).ReadString('\n'))
		must(0, host.Process.Kill())
		_ = host.Wait()
		wantGone()
	})
}

// A terminal sends Ctrl-C to the whole of its foreground group.
func TestProgramIsOutOfTheTerminalsReach(t *testing.T) {
	env := must(child("die").Env(t.Context()))
	defer env.Close()
	if must(syscall.Getpgid(env.link.child.cmd.Process.Pid)) == must(syscall.Getpgid(0)) {
		t.Error("the program shares the caller's process group")
	}
}
