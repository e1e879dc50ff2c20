package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// separators are the characters that may stand between cells, likeliest first.
const separators = "\t;,|"

// A csvSource splits delimited text. Unlike encoding/csv it takes CR as a line
// end and padding around quotes, bounds the line, and allocates nothing a row.
type csvSource struct {
	text      io.Reader
	buffer    []byte
	unread    []byte // the tail of buffer
	end       error  // what ended the text, once it has ended
	line      int    // of the start of unread
	separator byte
	declared  bool // by a sep= line
	settled   bool
	cells     [][]byte
}

var (
	errIncomplete = errors.New("the row goes on past the buffer")
	errQuotes     = errors.New(`a quote is not closed, or text follows it; write a quote inside quotes as ""`)
)

// NewCSV returns the rows of delimited text in the named encoding, UTF-8 if the
// name is empty. A byte-order mark overrides either.
func NewCSV(r io.Reader, encodingName string) (Source, error) {
	var decoder transform.Transformer = transform.Nop
	if encodingName != "" {
		named, err := htmlindex.Get(encodingName)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; use a name such as windows-1252, shift_jis or utf-16le", encodingName)
		}
		if named != unicode.UTF8 { // whose decoder would hide invalid bytes
			decoder = named.NewDecoder()
		}
	}
	text := transform.NewReader(r, transform.Chain(unicode.BOMOverride(decoder), encoding.UTF8Validator))
	return &csvSource{text: text, buffer: make([]byte, 32<<10), line: 1}, nil
}

func (s *csvSource) Settle() byte {
	s.settled = true
	return s.separator
}

func (s *csvSource) Next() ([][]byte, int, error) {
	for {
		if len(s.unread) == 0 && s.end == io.EOF {
			return nil, s.line, io.EOF
		}
		if !s.settled && !s.declared {
			s.separator = commonestSeparator(s.unread)
		}
		size, breaks, err := s.split(s.unread)
		if err == errQuotes && !s.settled {
			// A title need not be well-formed.
			size, breaks, err = s.takeLine(s.unread)
		}
		if err == errIncomplete {
			if err = s.refill(); err == nil {
				continue
			}
		}
		line := s.line
		if err != nil {
			return nil, line, Errorf(line, "%w", err)
		}
		if !s.settled {
			s.obeyDeclaration(s.unread[:size])
		}
		s.unread, s.line = s.unread[size:], line+breaks
		return s.cells, line, nil
	}
}

// obeyDeclaration reads the line by which a file tells Excel its separator.
func (s *csvSource) obeyDeclaration(row []byte) {
	text := strings.Trim(string(row), "\"\r\n")
	if len(text) == len("sep=;") && strings.EqualFold(text[:4], "sep=") {
		s.separator, s.declared = text[4], true
	}
}

func commonestSeparator(text []byte) byte {
	var count [256]int
	quoted := false
	for _, c := range text {
		if c == '"' {
			quoted = !quoted
		} else if !quoted {
			if isLineEnd(c) {
				break
			}
			count[c]++
		}
	}
	best := separators[0]
	for _, c := range []byte(separators) {
		if count[c] > count[best] {
			best = c
		}
	}
	return best
}

func (s *csvSource) refill() error {
	switch {
	case errors.Is(s.end, encoding.ErrInvalidUTF8):
		return errors.New("the text is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding windows-1252")
	case s.end != nil:
		return fmt.Errorf("the file is damaged or cannot be read: %w", s.end)
	case len(s.unread) >= MaxLine:
		return fmt.Errorf("the row is longer than the limit of %d bytes; look for a quote that is not closed", MaxLine)
	case len(s.unread) == len(s.buffer):
		s.buffer = make([]byte, 2*len(s.buffer))
	}
	filled := copy(s.buffer, s.unread)
	// Not io.ReadFull, which reports a truncated archive like a normal end.
	for filled < len(s.buffer) && s.end == nil {
		var n int
		n, s.end = s.text.Read(s.buffer[filled:])
		filled += n
	}
	s.unread = s.buffer[:filled]
	return nil
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// split fills s.cells with the first row of text, and returns the bytes and the
// line breaks that it takes.
func (s *csvSource) split(text []byte) (size, breaks int, err error) {
	cells, separator := s.cells[:0], s.separator
	for i := 0; ; i++ {
		i = s.skipSpaces(text, i)
		var cell []byte
		if i < len(text) && text[i] == '"' {
			if cell, i, err = s.unquote(text, i+1); err != nil {
				return 0, 0, err
			}
			breaks += bytes.Count(cell, []byte("\n")) + bytes.Count(cell, []byte("\r")) - bytes.Count(cell, []byte("\r\n"))
		} else {
			start := i
			for ; i < len(text); i++ {
				if c := text[i]; c == separator || c <= '\r' && isLineEnd(c) {
					break
				}
			}
			cell = text[start:i]
		}
		if cells = append(cells, cell); len(cells) > MaxColumns {
			return 0, 0, fmt.Errorf("the row has more cells than the limit of %d", MaxColumns)
		}
		if i == len(text) || text[i] != separator {
			s.cells = cells
			size, err = s.pastLineEnd(text, i)
			return size, breaks + 1, err
		}
	}
}

func (s *csvSource) takeLine(text []byte) (size, breaks int, err error) {
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 {
		end = len(text)
	}
	s.cells = append(s.cells[:0], text[:end])
	size, err = s.pastLineEnd(text, end)
	return size, 1, err
}

func (s *csvSource) skipSpaces(text []byte, i int) int {
	for i < len(text) && text[i] == ' ' && s.separator != ' ' {
		i++
	}
	return i
}

// unquote returns the cell whose opening quote is before text[start], and its end.
func (s *csvSource) unquote(text []byte, start int) (cell []byte, end int, err error) {
	doubled := false
	for end = start; ; end++ {
		n := bytes.IndexByte(text[end:], '"')
		if n < 0 && s.end == io.EOF {
			return nil, 0, errQuotes
		} else if n < 0 {
			return nil, 0, errIncomplete
		}
		if end += n + 1; end == len(text) || text[end] != '"' {
			break
		}
		doubled = true
	}
	if cell = text[start : end-1]; doubled {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	if end = s.skipSpaces(text, end); end < len(text) && text[end] != s.separator && !isLineEnd(text[end]) {
		return nil, 0, errQuotes
	}
	return cell, end, nil
}

// pastLineEnd steps over the line end at text[i].
func (s *csvSource) pastLineEnd(text []byte, i int) (int, error) {
	switch {
	case i < len(text) && text[i] == '\n':
		return i + 1, nil
	case i+1 < len(text) && text[i+1] == '\n':
		return i + 2, nil
	case i+1 < len(text):
		return i + 1, nil
	case s.end == io.EOF:
		return len(text), nil
	}
	return 0, errIncomplete
}
