package memory

import "syscall"

func adviseHuge(bytes []byte) {
	_ = syscall.Madvise(bytes, syscall.MADV_HUGEPAGE) // only a hint
}
