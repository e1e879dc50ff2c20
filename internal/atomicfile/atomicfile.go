// Package atomicfile writes files that appear complete or not at all.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path with what write produces, or leaves it as it
// was. It keeps the old file's permissions and follows symbolic links. Devices,
// pipes and the process's own streams are written in place.
func Write(path string, write func(io.Writer) error) error {
	t, err := locate(path)
	if err == nil {
		err = t.write(write)
	}
	return describe(path, err)
}

// Check tells whether Write could make the file, and leaves nothing behind.
func Check(path string) error {
	t, err := locate(path)
	if err != nil || t.inPlace {
		return describe(path, err)
	}
	draft, err := t.newDraft()
	if err == nil {
		err = cmp.Or(draft.Close(), os.Remove(draft.Name()))
	}
	return describe(path, err)
}

// IsStream reports whether Write would write to path in place.
func IsStream(path string) bool {
	t, err := locate(path)
	return err == nil && t.inPlace
}

// describe names the user's path rather than the draft's.
func describe(path string, err error) error {
	switch e := err.(type) {
	case nil:
		return nil
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

type target struct {
	path    string
	old     fs.FileInfo // nil for a new file
	inPlace bool
	stream  *os.File // set when path is standard output or standard error
}

func locate(path string) (target, error) {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return target{}, err
	}
	if old != nil {
		if old.IsDir() {
			return target{}, errors.New("it is a folder; name a file in it")
		}
		for _, stream := range []*os.File{os.Stdout, os.Stderr} {
			if info, err := stream.Stat(); err == nil && os.SameFile(old, info) {
				return target{inPlace: true, stream: stream}, nil
			}
		}
		if !old.Mode().IsRegular() {
			return target{path: path, inPlace: true}, nil
		}
	}
	return followLinks(path, old)
}

// followLinks also follows a link to a file that does not exist yet.
func followLinks(path string, old fs.FileInfo) (target, error) {
	const maxLinks = 64
	for range maxLinks {
		given, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(given, "."))
		if errors.Is(err, fs.ErrNotExist) {
			return target{}, fmt.Errorf("the folder %s does not exist; create it first", filepath.Clean(given))
		} else if err != nil {
			return target{}, err
		}
		path = filepath.Join(folder, name)
		if folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") {
			// Whoever holds the descriptor would not see a replacement.
			return target{path: path, inPlace: true}, nil
		}
		link, err := os.Readlink(path)
		if err != nil {
			return target{path: path, old: old}, nil
		}
		if path = link; !filepath.IsAbs(link) {
			// Join would cancel a ".." against a folder that is itself a link.
			path = folder + string(filepath.Separator) + link
		}
	}
	return target{}, errors.New("too many symbolic links")
}

func (t target) write(write func(io.Writer) error) error {
	if t.stream != nil {
		return write(t.stream)
	}
	if t.inPlace {
		f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(f), f.Close())
	}
	draft, err := t.newDraft()
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	// Windows cannot rename an open file.
	if err = cmp.Or(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), t.path)
}

// newDraft avoids os.CreateTemp, whose files only their owner can read.
func (t target) newDraft() (*os.File, error) {
	mode := fs.FileMode(0o666)
	if t.old != nil {
		if mode = t.old.Mode().Perm(); mode&0o222 == 0 {
			return nil, errors.New("the file is read-only; choose another name")
		}
	}
	name := filepath.Join(filepath.Dir(t.path), fmt.Sprintf(".%016x.tmp", rand.Uint64()))
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && t.old != nil {
		// This undoes the umask. File systems without permissions refuse, harmlessly.
		_ = draft.Chmod(mode)
	}
	return draft, err
}
