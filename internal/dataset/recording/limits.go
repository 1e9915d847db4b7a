package recording

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// The limits on a folder, which is held in memory. docs/reference/data-folders.md states them.
const (
	maxFiles         = 100_000
	maxFolderBytes   = 2 << 30  // uncompressed
	maxDocumentBytes = 64 << 20 // a line, a pretty-printed file or a profile
	maxNesting       = 200
	// Decoding gives even an empty record hundreds of bytes. Past manyRecords,
	// they must average leastRecordBytes; those of real telemetry are longer.
	manyRecords       = 100_000
	leastRecordBytes  = 10
	maxProfileRecords = 1_000_000

	// leastExpansion is how much gzip shrinks OTLP/JSON at the least, which lets
	// us refuse a huge folder by its file sizes alone.
	leastExpansion = 5
	// A gzip file may grow maxExpansion times, once past expansionGrace bytes.
	// Flat metrics reach about 100.
	maxExpansion   = 400
	expansionGrace = 16 << 20
	// zstd sees repeats from further back than gzip does.
	maxZstdExpansion = 4000
)

var (
	errFolderSize = fmt.Errorf("the folder holds more than %s of uncompressed data: keep only the hours around the incident",
		humanize.IBytes(maxFolderBytes))
	errFileCount    = fmt.Errorf("the folder holds more than %d files: name the one that has the telemetry", maxFiles)
	errDocumentSize = fmt.Errorf("larger than the limit of %s", humanize.IBytes(maxDocumentBytes))
	errExpansion    = fmt.Errorf("the file expands more than %d times (with zstd, %d), which telemetry does not", maxExpansion, maxZstdExpansion)
	errNesting      = fmt.Errorf("nested more than %d levels deep", maxNesting)
	errHollow       = errors.New("it holds a great many empty records, which telemetry does not")
)

func hollow(records, size int) bool { return records > manyRecords && size < records*leastRecordBytes }

// earningReader adds to *left what the bytes that it reads may expand to.
type earningReader struct {
	io.Reader
	left   *int64
	factor int64
}

func (r *earningReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	*r.left += int64(n) * r.factor
	return n, err
}

// cappedReader fails with err once more than *left bytes were read. Several
// readers can share one allowance.
type cappedReader struct {
	io.Reader
	left *int64
	err  error
}

func (r cappedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	*r.left -= int64(n)
	if *r.left < 0 {
		return n, r.err
	}
	return n, err
}
