//go:build !unix && !windows

package sim

import (
	"errors"
	"os/exec"
)

func shellCommand(line string) *exec.Cmd { return exec.Command(line) }

func startFamily(*exec.Cmd) (kill func(), err error) {
	return nil, errors.New("programs cannot be started on this system; connect one by its streams")
}
