// Package backup is the format of a backup: a gzipped tar of a header, the saved state, and the files
// of each folder and volume. What is read is not trusted, and no name in it is ever a path of the host.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
)

// Version is the format version of a backup.
const Version = 1

const (
	headerName    = "dekube-backup.json"
	largestHeader = 1 << 30
)

// Header is the first entry. The files of the store with index N are below "stores/N".
type Header struct {
	Version int `json:"version"`
	// Stores names each folder and volume as the Compose file does.
	Stores []string `json:"stores"`
	// State is the saved state, and Deployed is the record of what `up` has done.
	State    json.RawMessage `json:"state"`
	Deployed json.RawMessage `json:"deployed,omitempty"`

	// LinkOwners is set by Check. For each store it has the owner and the name of each symbolic link, each
	// with a NUL after it, since busybox's tar leaves links to root.
	LinkOwners map[int][]byte `json:"-"`
}

func prefix(store int) string { return "stores/" + strconv.Itoa(store) }

// Write writes a backup. pack writes a tar of the store with some index.
func Write(w io.Writer, header Header, pack func(store int, to io.Writer) error) error {
	header.Version = Version
	data, err := json.Marshal(header)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid. The database is down meanwhile.
	out := tar.NewWriter(zipped)
	if err := out.WriteHeader(&tar.Header{Name: headerName, Mode: 0o600, Size: int64(len(data))}); err != nil {
		return err
	}
	if _, err := out.Write(data); err != nil {
		return err
	}
	for i, store := range header.Stores {
		err := pipe(func(to io.Writer) error { return pack(i, to) }, func(from io.Reader) error {
			for in := tar.NewReader(from); ; {
				entry, err := in.Next()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err == nil {
					err = copyEntry(out, entry, in, func(name string) string { return path.Join(prefix(i), name) })
				}
				if err != nil {
					return err
				}
			}
		})
		if err != nil {
			return fmt.Errorf("reading %s: %w", store, err)
		}
	}
	return errors.Join(out.Close(), zipped.Close())
}

// copyEntry passes on what a claim can hold, under another name. Owners go by number alone, since each
// image has its own names. A device would open the host's to whoever restores it.
func copyEntry(out *tar.Writer, entry *tar.Header, content io.Reader, rename func(string) string) error {
	copied := &tar.Header{
		Typeflag: entry.Typeflag, Name: rename(entry.Name), Linkname: entry.Linkname, Size: entry.Size,
		Mode: entry.Mode, Uid: entry.Uid, Gid: entry.Gid, ModTime: entry.ModTime, Format: tar.FormatGNU,
	}
	switch entry.Typeflag {
	case tar.TypeLink:
		copied.Linkname = rename(entry.Linkname)
	case tar.TypeReg, tar.TypeDir, tar.TypeSymlink, tar.TypeFifo:
	default:
		return nil
	}
	if err := out.WriteHeader(copied); err != nil {
		return err
	}
	_, err := io.Copy(out, content)
	return err
}

// pipe runs a writer and its reader side by side, and gives the error of the one that fails first.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	from, to := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(to)
		_ = to.CloseWithError(err)
		written <- err
	}()
	err := read(from)
	if err == nil {
		_, err = io.Copy(io.Discard, from) // A tar may be padded.
	}
	_ = from.CloseWithError(err)
	if failed := <-written; err == nil {
		return failed
	}
	return err
}

// ErrDamaged means that a file is not a whole backup.
var ErrDamaged = errors.New("it is damaged, or is not from `backup`")

// Check reads all of a backup, so that a restore need not start on one that it cannot finish.
func Check(r io.Reader) (*Header, error) {
	owners := map[int][]byte{}
	header, err := Read(r, func(store int, from io.Reader) error {
		for in := tar.NewReader(from); ; {
			entry, err := in.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if entry.Typeflag == tar.TypeSymlink {
				owners[store] = fmt.Appendf(owners[store], "%d:%d\x00%s\x00", entry.Uid, entry.Gid, entry.Name)
			}
		}
	})
	if err == nil {
		header.LinkOwners = owners
	}
	return header, err
}

// Read gives unpack a tar of each store in turn, whose names all lie inside it.
func Read(r io.Reader, unpack func(store int, from io.Reader) error) (*Header, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, ErrDamaged
	}
	in, header := tar.NewReader(zipped), &Header{}
	if first, err := in.Next(); err != nil || first.Name != headerName || json.NewDecoder(io.LimitReader(in, largestHeader)).Decode(header) != nil {
		return nil, ErrDamaged
	}
	if header.Version > Version {
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade dekube", header.Version, Version)
	}
	entry, end := in.Next()
	for i := range header.Stores {
		// A name that leads out of the store is not the store's, and so is left over at the end.
		inside := func(name string) bool { return strings.HasPrefix(path.Clean(name)+"/", prefix(i)+"/") }
		rename := func(name string) string { return "." + strings.TrimPrefix(path.Clean(name), prefix(i)) }
		err := pipe(func(to io.Writer) error {
			out := tar.NewWriter(to)
			for ; end == nil && inside(entry.Name); entry, end = in.Next() {
				if entry.Typeflag == tar.TypeLink && !inside(entry.Linkname) {
					return ErrDamaged
				}
				if err := copyEntry(out, entry, in, rename); err != nil {
					return fmt.Errorf("%w (%w)", ErrDamaged, err)
				}
			}
			return out.Close()
		}, func(from io.Reader) error { return unpack(i, from) })
		if err != nil {
			return nil, err
		}
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, zipped); err != nil || !errors.Is(end, io.EOF) {
		return nil, ErrDamaged
	}
	return header, nil
}
