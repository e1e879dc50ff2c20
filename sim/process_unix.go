//go:build unix

package sim

import (
	"os/exec"
	"syscall"
)

const shell = "/bin/sh"

func shellCommand(line string) *exec.Cmd { return exec.Command(shell, "-c", line) }

// startFamily starts cmd in a new process group, which the terminal's Ctrl-C
// does not reach. The group's leader is a guard that kills it when a pipe from
// this process closes, so even a caller that is killed leaves nothing behind.
// The guard also keeps the group's number from being reused.
func startFamily(cmd *exec.Cmd) (kill func(), err error) {
	guard := shellCommand("trap '' HUP INT TERM; read line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	kill = func() {
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		_ = guard.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
