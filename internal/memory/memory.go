// Package memory tells how much memory the process may still take, so that a
// job too large for it is declined before anything is allocated.
package memory

import (
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

// assumed stands in where the system does not say what is free.
const assumed = 16 << 30

// Available returns the least of the free memory, the container's limit and
// GOMEMLIMIT, in bytes.
func Available() int64 {
	free := int64(assumed)
	if kilobytes, ok := numberAfter("/proc/meminfo", "MemAvailable:"); ok {
		free = kilobytes << 10
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if limit, ok := numberAfter(path, ""); ok {
			resident, _ := numberAfter("/proc/self/status", "VmRSS:")
			free = min(free, limit-resident<<10)
		}
	}
	return min(free, debug.SetMemoryLimit(-1))
}

// Fits reports whether so many bytes can be allocated. Small requests do not
// pay for asking the system.
func Fits(bytes int64) bool {
	return bytes >= 0 && (bytes <= 16<<20 || bytes <= Available())
}

func numberAfter(path, key string) (int64, bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, false
	}
	_, rest, _ := strings.Cut(string(text), key)
	fields := strings.Fields(rest)
	if len(fields) == 0 {
		return 0, false
	}
	number, err := strconv.ParseInt(fields[0], 10, 64)
	return number, err == nil
}
