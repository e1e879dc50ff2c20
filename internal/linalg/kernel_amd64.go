//go:build !purego

package linalg

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// multiplyAdd is multiplyAddPortable with AVX2 for the whole tiles.
func multiplyAdd(c, a, b []float64, rows, depth, columns, stride int) {
	tiled := 0
	if hasVectors && columns >= tile {
		tiled = columns &^ (tile - 1)
		// The kernels check no bounds.
		_, _, _ = c[(rows-1)*stride+tiled-1], a[(rows-1)*stride+depth-1], b[(depth-1)*stride+tiled-1]
		r := 0
		for ; r+4 <= rows; r += 4 {
			multiplyAddFourRows(&c[r*stride], &a[r*stride], &b[0], depth, tiled/tile, stride)
		}
		for ; r < rows; r++ {
			multiplyAddOneRow(&c[r*stride], &a[r*stride], &b[0], depth, tiled/tile, stride)
		}
	}
	if tiled < columns {
		multiplyAddPortable(c[tiled:], a, b[tiled:], rows, depth, columns-tiled, stride)
	}
}

//go:noescape
func multiplyAddFourRows(c, a, b *float64, depth, tiles, stride int)

//go:noescape
func multiplyAddOneRow(c, a, b *float64, depth, tiles, stride int)
