//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The policy goes to a pipe that fills, so the signals find the command at work.
func TestSecondSignalKills(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "longrun", "solve", "builtin:forest", "--set", "n=30000", "--out", "-")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	go func() {
		for cmd.Process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if err := cmd.Wait(); !cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
		t.Errorf("the command ended with %v", err)
	}
}

func TestSignalWhileWaitingForInput(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		out := filepath.Join(t.TempDir(), "policy.csv")
		cmd := exec.CommandContext(t.Context(), "longrun", "solve", "-", "--out", out)
		var stdout, stderr strings.Builder
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		stdin, err := cmd.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// This is more than a pipe holds, so it returns once the command is reading.
		table := append([]byte("state,action,next_state,probability,reward\n"), bytes.Repeat([]byte("a,b,a,0,1\n"), 30_000)...)
		if _, err := stdin.Write(table); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		err = cmd.Wait()
		if cmd.ProcessState.ExitCode() != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), "interrupted while loading") {
			t.Errorf("%v: %v, output %q, errors %q", signal, err, &stdout, &stderr)
		}
		if _, err := os.Stat(out); err == nil {
			t.Errorf("%v: a policy was written", signal)
		}
	}
}
