package npz

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	magic = "\x93NUMPY"
	// maxHeader is the most that version 1 can hold. Only records need more.
	maxHeader = math.MaxUint16
	// maxItem is the most bytes in one string.
	maxItem = 4 << 20
)

var errHeader = errors.New("its header is damaged; save it again with numpy.savez")

// A header describes the array in a .npy file.
type header struct {
	// Shape is empty for a single value.
	Shape []int
	// Fortran is whether the first index varies fastest, not the last.
	Fortran bool

	kind     byte // NumPy's letter: b, i, u, f, S or U
	itemSize int
	order    binary.ByteOrder
	count    int
	size     int // of the header itself, in bytes
}

func readHeader(r io.Reader) (header, error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:8]); err != nil || string(start[:6]) != magic {
		return header{}, errors.New("it is not a NumPy array; save it with numpy.savez")
	}
	prefix := len(start)
	if version := start[6]; version == 1 {
		prefix = 10
	} else if version != 2 && version != 3 {
		return header{}, fmt.Errorf("it has version %d of the .npy format; versions 1 to 3 are known", version)
	}
	if _, err := io.ReadFull(r, start[8:prefix]); err != nil {
		return header{}, errHeader
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeader {
		return header{}, fmt.Errorf("its header claims %d bytes; the limit is %d", length, maxHeader)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return header{}, errHeader
	}
	h, err := parseHeader(string(text))
	h.size = prefix + len(text)
	return h, err
}

// parseHeader reads a Python dictionary such as
// {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }.
func parseHeader(text string) (h header, err error) {
	text = strings.ReplaceAll(strings.Join(strings.Fields(text), ""), `"`, "'")
	between := func(before, after string) (string, bool) {
		_, rest, _ := strings.Cut(text, before)
		value, _, ok := strings.Cut(rest, after)
		return value, ok
	}
	if strings.Contains(text, "'descr':[") {
		return h, errors.New("it holds records; save each field as an array of its own")
	}
	descr, hasType := between("'descr':'", "'")
	shape, hasShape := between("'shape':(", ")")
	h.Fortran = strings.Contains(text, "'fortran_order':True")
	if !hasType || !hasShape || h.Fortran == strings.Contains(text, "'fortran_order':False") {
		return h, errHeader
	}
	if err := h.setType(descr); err != nil {
		return h, err
	}
	h.count = 1
	for field := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		// Python 2 marked long integers with L.
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L"))
		if n < 0 || errors.Is(err, strconv.ErrSyntax) {
			return h, errHeader
		}
		if n > 0 && h.count > math.MaxInt/max(h.itemSize, 32)/n || err != nil {
			return h, fmt.Errorf("its header claims the impossible shape (%.80s); save it again", shape)
		}
		h.Shape, h.count = append(h.Shape, n), h.count*n
	}
	return h, nil
}

func (h *header) setType(descr string) error {
	code := strings.TrimLeft(descr, "<>|=")
	if code == "" {
		return errHeader
	}
	h.kind, h.order = code[0], binary.LittleEndian
	if descr[0] == '>' {
		h.order = binary.BigEndian
	}
	size, _ := strconv.Atoi(code[1:])
	h.itemSize = size
	switch h.kind {
	case 'O':
		return errors.New("it holds pickled Python objects, which are never loaded; save plain numbers or strings (for a sparse matrix, its indptr, indices and data)")
	case 'U', 'S':
		if h.kind == 'U' {
			h.itemSize *= 4
		}
		if size < 1 || size > maxItem/4 {
			return fmt.Errorf("its strings have %.20s characters; they may have from 1 to %d", code[1:], maxItem/4)
		}
		return nil
	}
	if !slices.Contains([]string{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}, code) {
		return fmt.Errorf("its type %.20q is not supported; convert it with astype(float)", descr)
	}
	return nil
}

// ShapeText spells a shape as Python does.
func ShapeText(shape ...int) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		text += ","
	}
	return "(" + text + ")"
}

// encodeHeader returns a version 1 header, padded so that the data are aligned.
func encodeHeader(descr string, shape ...int) []byte {
	const alignment, prefix = 64, len(magic) + 4
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, ShapeText(shape...))
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}
