//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func multiplyAddSixRows(c, a, b *float64, depth, tiles, stride, nextRow, nextTile int)

//go:noescape
func multiplyAddTwoRows(c, a, b *float64, depth, tiles, stride, nextRow, nextTile int)

//go:noescape
func blend(b *Blend[float32], out, other *float32, lo, hi int, sums *[3][Lanes]float32)

//go:noescape
func substitute(u *Substitution, s *Slices)

//go:noescape
func relax(r *Relaxation, s *Slices) (least, most float32)

//go:noescape
func residuals(r *Residuals, out *float64, pairs *Pair, count int)

//go:noescape
func split(p *Packing, rows *Row, count int)

//go:noescape
func place(p *Packing, rows *Row, count, side int, s *Slices)

//go:noescape
func pivot(p *Pivoting, ahead, behind *Slices)
