//go:build !amd64 || purego

package linalg

func multiplyAdd(c, a, b []float64, rows, depth, columns, stride int) {
	multiplyAddPortable(c, a, b, rows, depth, columns, stride)
}
