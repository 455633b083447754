package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func writeTar(to io.Writer, entries ...tar.Header) error {
	out := tar.NewWriter(to)
	for _, entry := range entries {
		content := entry.Uname
		entry.Size, entry.Uname = int64(len(content)), ""
		if err := out.WriteHeader(&entry); err != nil {
			return err
		}
		if _, err := io.WriteString(out, content); err != nil {
			return err
		}
	}
	return out.Close()
}

func list(archive []byte) (entries []string, err error) {
	_, err = Read(bytes.NewReader(archive), func(store int, from io.Reader) error {
		for in := tar.NewReader(from); ; {
			entry, err := in.Next()
			if err != nil {
				return nil
			}
			content, _ := io.ReadAll(in)
			entries = append(entries, fmt.Sprintf("%d %s %o %d:%d %s%s", store, entry.Name, entry.Mode, entry.Uid, entry.Gid, entry.Linkname, content))
		}
	})
	return entries, err
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	long := strings.Repeat("x", 150)
	stores := [][]tar.Header{
		{
			{Name: "./", Typeflag: tar.TypeDir, Mode: 0o2770, Uid: 70, Gid: 5000000}, {Name: "./" + long, Mode: 0o600, Uid: 70, Uname: "rows"},
			{Name: "./hard", Typeflag: tar.TypeLink, Linkname: "./" + long}, {Name: "./soft", Typeflag: tar.TypeSymlink, Linkname: "/etc"},
			{Name: "./disk", Typeflag: tar.TypeBlock},
		},
		nil,
		{{Name: "./a", Mode: 0o644, Uname: "more"}},
	}
	var archive bytes.Buffer
	if err := Write(&archive, Header{Stores: []string{"a", "b", "c"}}, func(i int, to io.Writer) error { return writeTar(to, stores[i]...) }); err != nil {
		t.Fatal(err)
	}
	got, err := list(archive.Bytes())
	want := []string{"0 . 2770 70:5000000 ", "0 ./" + long + " 600 70:0 rows", "0 ./hard 0 0:0 ./" + long, "0 ./soft 0 0:0 /etc", "2 ./a 644 0:0 more"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for n := range archive.Len() {
		if _, err := Check(bytes.NewReader(archive.Bytes()[:n])); !errors.Is(err, ErrDamaged) {
			t.Fatalf("the first %d of %d bytes: got %v", n, archive.Len(), err)
		}
	}
}

func TestNameOutsideItsStoreIsRefused(t *testing.T) {
	for _, entry := range []tar.Header{
		{Name: "stores/0/../../x"}, {Name: "/x"}, {Name: "stores/00/x"}, {Name: "stores/1/x"},
		{Name: "stores/0/x", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"},
	} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		if err := errors.Join(writeTar(zipped, tar.Header{Name: headerName, Uname: `{"stores":["a"]}`}, entry), zipped.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := list(archive.Bytes()); !errors.Is(err, ErrDamaged) || len(got) > 0 {
			t.Errorf("%s: got %q, %v", entry.Name, got, err)
		}
	}
}

func TestFailureToPackIsAnError(t *testing.T) {
	failure := errors.New("no such image")
	if err := Write(io.Discard, Header{Stores: []string{"a"}}, func(int, io.Writer) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
