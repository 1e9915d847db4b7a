package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// splitJSON yields a job for each line, or for each pretty-printed document.
// Too large a document is an error only in a file that is meant as telemetry.
func (f file) splitJSON(content io.Reader, meant bool, yield func(job) bool) {
	r := bufio.NewReaderSize(content, 1<<20)
	var held piece // a line waits here until we know whether it is the last
	var err error
	for next, compact := 1, false; err == nil; {
		var text []byte
		text, err = readLine(r)
		if err == nil && (!compact || isAlone(text, "{")) && opensDocument(text, r) {
			text, err = readDocument(r, text)
		}
		line := next
		next += bytes.Count(text, []byte("\n"))
		if errors.Is(err, errDocumentSize) {
			if meant || compact {
				yield(outcome(decoded{err: fmt.Errorf("%s:%d: the document is %w: write smaller batches, one a line", f.path, line, err)}))
			} else {
				yield(f.skip(notData))
			}
			return
		}
		if len(trimSpace(text)) == 0 {
			continue
		}
		if held.text != nil && !yield(held.decode) {
			return
		}
		held, compact = piece{file: f, line: line, text: text}, compact || bytes.Contains(text, compactStart)
	}
	held.last = true
	if yield(held.decode) && !errors.Is(err, io.EOF) {
		yield(f.readFailure(err))
	}
}

var compactStart = []byte(`{"resource`)

// opensDocument reports whether a line starts an object or array that goes on
// in the next, as opposed to a broken line among whole ones.
func opensDocument(line []byte, rest *bufio.Reader) bool {
	if next, _ := rest.Peek(len(compactStart)); bytes.Equal(next, compactStart) && !bytes.HasPrefix(line, []byte("[")) {
		return false
	}
	_, _, err := outline(trimSpace(line))
	return errors.Is(err, errUnfinished)
}

func isAlone(line []byte, bracket string) bool {
	return string(bytes.TrimRight(line, " \r\n")) == bracket
}

// readDocument adds the lines of a pretty-printed document to its first. One
// that does not end with a bracket in the first column takes the rest of the file.
func readDocument(r *bufio.Reader, text []byte) ([]byte, error) {
	for {
		line, err := readLine(r)
		text = append(text, line...)
		if len(text) > maxDocumentBytes {
			return nil, errDocumentSize
		}
		if err != nil {
			return text, err
		}
		if isAlone(line, "}") || isAlone(line, "]") {
			if _, _, err := outline(trimSpace(text)); errors.Is(err, errUnfinished) {
				return readRest(r, text)
			}
			return text, nil
		}
	}
}

func readLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxDocumentBytes {
			return nil, errDocumentSize
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// readRest appends all that is left of r to start. Success is io.EOF.
func readRest(r io.Reader, start []byte) ([]byte, error) {
	text := bytes.NewBuffer(start)
	_, err := io.CopyN(text, r, int64(maxDocumentBytes+1-len(start)))
	if err == nil {
		return nil, errDocumentSize
	}
	return text.Bytes(), err
}
