package recording

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

// With format: proto or compression: zstd, the Collector's file exporter writes
// each batch after its length, in this many bytes.
const lengthBytes = 4

func isFramed(head []byte) bool {
	if len(head) <= lengthBytes || binary.BigEndian.Uint32(head) > maxDocumentBytes {
		return false
	}
	const firstField = 0x0a // of protobuf: number 1, with a length
	body := head[lengthBytes:]
	return bytes.HasPrefix(body, zstdMagic) || body[0] == firstField || body[0] == '{'
}

// splitFrames yields a job for each batch. What zstd unpacks is paid from left.
func (f file) splitFrames(content io.Reader, left *int64, yield func(job) bool) {
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxDocumentBytes))
	if err != nil {
		yield(f.readFailure(err))
		return
	}
	defer unpacker.Close()
	for n := 1; ; n++ {
		where := fmt.Sprintf("%s, message %d", f.path, n)
		frame, err := readFrame(content)
		switch {
		case errors.Is(err, io.EOF):
			return
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, errDocumentSize):
			yield(outcome(decoded{warnings: []warning{{where, "it is cut short or has a wrong length, so the rest of the file was left out"}}}))
			return
		case err != nil:
			yield(f.readFailure(err))
			return
		case bytes.HasPrefix(frame, zstdMagic):
			frame, err = unpacker.DecodeAll(frame, nil)
			*left -= int64(len(frame))
			if *left < 0 {
				yield(f.readFailure(errFolderSize))
				return
			}
		}
		if !yield(func() decoded { return f.decodeFrame(where, frame, err) }) {
			return
		}
	}
}

func readFrame(r io.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length > maxDocumentBytes {
		return nil, errDocumentSize
	}
	frame, err := io.ReadAll(io.LimitReader(r, int64(length)))
	if err == nil && len(frame) < int(length) {
		err = io.ErrUnexpectedEOF
	}
	return frame, err
}

func (f file) decodeFrame(where string, frame []byte, err error) decoded {
	d := decoded{origin: where}
	switch {
	case err != nil:
	case bytes.HasPrefix(frame, []byte("{")):
		d.batches, _, err = f.decodeDocument(bytes.ToValidUTF8(frame, []byte("\ufffd")))
	default:
		d.batches, err = decodeProto(frame)
	}
	if err != nil {
		d.lost = loss{lines: 1, unit: "message", where: where, why: err.Error(), damaged: true}
	}
	return d
}

func decodeProto(message []byte) ([]batch, error) {
	small := 0
	if err := checkProto(message, 0, &small); err != nil {
		return nil, err
	}
	if hollow(small, len(message)) {
		return nil, errHollow
	}
	// Every signal has resources (1) that hold scopes (2) that hold records (2).
	record, found := firstAt(message, 1, 2, 2)
	decode := decoder(new(plog.ProtoUnmarshaler).UnmarshalLogs, Sink.Logs)
	types := map[protowire.Number]protowire.Type{}
	eachField(record, func(n protowire.Number, t protowire.Type, _ []byte) bool { types[n] = t; return true })
	switch { // the message does not name its signal, but the records differ in their fields
	case types[7] == protowire.Fixed64Type: // a span's start
		decode = decoder(new(ptrace.ProtoUnmarshaler).UnmarshalTraces, Sink.Traces)
	case types[1] == protowire.BytesType: // a metric's name, where a log record has its time
		decode = decoder(new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, Sink.Metrics)
	}
	b, err := decode(message)
	if err != nil {
		return nil, fmt.Errorf("not valid OTLP protobuf: %w", err)
	}
	if !found {
		return nil, nil
	}
	return []batch{b}, nil
}

// eachField visits a message's fields, up to its end or its first fault.
func eachField(message []byte, visit func(n protowire.Number, t protowire.Type, content []byte) bool) {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return
		}
		var content []byte
		if kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			content, _ = protowire.ConsumeBytes(message[tag:])
		}
		message = message[size:]
		if !visit(number, kind, content) {
			return
		}
	}
}

// firstAt returns the first message at a path of field numbers.
func firstAt(message []byte, path ...protowire.Number) (inner []byte, found bool) {
	if len(path) == 0 {
		return message, true
	}
	eachField(message, func(n protowire.Number, t protowire.Type, content []byte) bool {
		if n == path[0] && t == protowire.BytesType {
			inner, found = firstAt(content, path[1:]...)
		}
		return !found
	})
	return inner, found
}

// checkProto bounds the nesting, which pdata does not, and counts the nearly
// empty messages. Text is taken for a message too, and soon stops parsing.
func checkProto(message []byte, depth int, small *int) (err error) {
	if depth > maxNesting {
		return errNesting
	}
	eachField(message, func(_ protowire.Number, t protowire.Type, content []byte) bool {
		if t == protowire.BytesType {
			if len(content) <= 2 {
				*small++
			}
			err = cmp.Or(err, checkProto(content, depth+1, small))
		}
		return err == nil
	})
	return err
}
