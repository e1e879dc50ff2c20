//go:build !amd64 || purego

package kernel

const hasVectors = false

// These are never called.

func multiplyAddSixRows(c, a, b *float64, depth, tiles, stride, nextRow, nextTile int) {}

func multiplyAddTwoRows(c, a, b *float64, depth, tiles, stride, nextRow, nextTile int) {}

func blend(b *Blend[float32], out, other *float32, lo, hi int, sums *[3][Lanes]float32) {}

func substitute(u *Substitution, s *Slices) {}

func relax(r *Relaxation, s *Slices) (least, most float32) { return }

func residuals(r *Residuals, out *float64, pairs *Pair, count int) {}

func split(p *Packing, rows *Row, count int) {}

func place(p *Packing, rows *Row, count, side int, s *Slices) {}

func pivot(p *Pivoting, ahead, behind *Slices) {}
