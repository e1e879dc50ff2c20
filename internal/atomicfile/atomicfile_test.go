package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return errors.Join(err, failure)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func modeOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	check(t, err)
	return info.Mode()
}

func TestFailureLeavesTheOldFileAndNoOther(t *testing.T) {
	folder, failure := t.TempDir(), errors.New("disk full")
	path := filepath.Join(folder, "a")
	check(t, Write(path, text("old", nil)))
	check(t, Check(filepath.Join(folder, "b")))
	if err := Write(path, text("new", failure)); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestPermissions(t *testing.T) {
	usual, path := filepath.Join(t.TempDir(), "usual"), filepath.Join(t.TempDir(), "a")
	check(t, os.WriteFile(usual, nil, 0o666))
	for _, mode := range []os.FileMode{0o600, 0o666, 0o444} {
		check(t, Write(path, text("x", nil)))
		if got, want := modeOf(t, path), modeOf(t, usual); got != want {
			t.Errorf("mode %v, want %v", got, want)
		}
		check(t, errors.Join(os.Chmod(path, mode), os.Chmod(usual, mode)))
	}
	if Write(path, text("y", nil)) == nil {
		t.Error("replaced a read-only file")
	}
}

func TestLinksStayLinks(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(folder, "link")
	if err := os.Symlink("real", link); err != nil {
		t.Skip(err)
	}
	for _, content := range []string{"created", "replaced"} {
		check(t, Write(link, text(content, nil)))
		wantContent(t, filepath.Join(folder, "real"), content)
	}
	if modeOf(t, link)&os.ModeSymlink == 0 {
		t.Error("the link was replaced")
	}
}

func TestStreamsAreWrittenInPlace(t *testing.T) {
	if !IsStream(os.DevNull) {
		t.Errorf("%s would be replaced", os.DevNull)
	}
	redirected, err := os.Create(filepath.Join(t.TempDir(), "out"))
	check(t, err)
	defer redirected.Close()
	defer func(original *os.File) { os.Stdout = original }(os.Stdout)
	os.Stdout = redirected
	check(t, errors.Join(Write(redirected.Name(), text("policy ", nil)), text("summary", nil)(os.Stdout)))
	wantContent(t, redirected.Name(), "policy summary")
}
