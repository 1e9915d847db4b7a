package recording

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"srelens/internal/telemetry"
)

// file is one data file of a folder.
type file struct {
	path     string // for opening it, and for messages
	name     string // slash-separated, within the folder
	size     int64
	resource telemetry.Labels // from a manifest, for a profile
}

// listing is what a folder holds, found without reading any data.
type listing struct {
	manifest  Manifest
	warnings  []warning
	files     []file
	resources map[string]telemetry.Labels // by file name
	entries   int
	bytes     int64
}

// list walks dir in name order. A single file stands for a folder of one.
func list(ctx context.Context, dir string) (*listing, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the data folder: %w", err)
	}
	l := &listing{resources: map[string]telemetry.Labels{}}
	if !info.IsDir() {
		if err := l.addManifest(filepath.Dir(dir), "."); err != nil {
			return nil, err
		}
		return l, l.addFile(dir, filepath.Base(dir))
	}
	return l, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(dir, filepath.FromSlash(name))
		l.entries++
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case ctx.Err() != nil:
			return ctx.Err()
		case l.entries > maxFiles:
			return fmt.Errorf("%s: %w", dir, errFileCount)
		case name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"):
			l.warnings = append(l.warnings, skipped(full, "hidden"))
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return l.addManifest(full, name)
		case entry.Name() == manifestName:
			return nil
		default:
			return l.addFile(full, name)
		}
	})
}

// addManifest takes in the manifest of the folder or of a subfolder, so that a
// snapshot stays sampled when it is moved into another folder.
func (l *listing) addManifest(full, name string) error {
	m, err := readManifest(filepath.Join(full, manifestName))
	if err != nil {
		return err
	}
	if name == "." {
		l.manifest.Description, l.manifest.Window = m.Description, m.Window
	}
	for signal, note := range m.Sampled {
		if l.manifest.Sampled == nil {
			l.manifest.Sampled = map[telemetry.Signal]string{}
		}
		l.manifest.Sampled[signal] = note
	}
	for profile, resource := range m.Profiles {
		l.resources[path.Join(name, profile)] = resource
	}
	return nil
}

func (l *listing) addFile(full, name string) error {
	info, err := os.Stat(full) // follows a link
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		l.warnings = append(l.warnings, skipped(full, "not a regular file"))
		return nil
	}
	size := info.Size()
	l.files = append(l.files, file{path: full, name: name, size: size, resource: l.resources[name]})
	if strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".zst") {
		size *= leastExpansion
	}
	l.bytes += size
	if l.bytes > maxFolderBytes {
		return fmt.Errorf("%s: %w", full, errFolderSize)
	}
	return nil
}

func skipped(path, why string) warning { return warning{path, "skipped: " + why} }
