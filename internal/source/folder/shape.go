package folder

import (
	"encoding/binary"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"srelens/internal/telemetry"
)

// shape is all that a selector or a grouping can see of a record. Records share
// shapes, so a query judges each shape once and then only compares integers.
type shape struct {
	origin
	attributes []attribute
	// class is the first shape with the same origin. It answers for this one in
	// a query that reads no attributes, of which each record may have its own.
	class int32
}

// origin is the part of a shape that takes few values.
type origin struct {
	resource int32
	service  string
	own      ownValues
}

// ownValues are the values of a signal's own fields, such as a span's
// operation, in the order of source.ownFields.
type ownValues [3]string

type attribute struct{ name, value string }

// shapeSet holds the distinct resources and shapes of one signal.
type shapeSet struct {
	resources []telemetry.Labels
	shapes    []shape

	// Used only while loading.
	ids   map[string]int32
	names interner
	key   []byte
}

func appendAttributes(list []attribute, m pcommon.Map) []attribute {
	for name, v := range m.All() {
		list = append(list, attribute{name, v.AsString()})
	}
	return list
}

func attributesOf(l telemetry.Labels) []attribute {
	list := make([]attribute, 0, len(l))
	for _, name := range slices.Sorted(maps.Keys(l)) {
		list = append(list, attribute{name, l[name]})
	}
	return list
}

func labelsOf(list []attribute) telemetry.Labels {
	if len(list) == 0 {
		return nil
	}
	l := make(telemetry.Labels, len(list))
	for _, a := range list {
		l[a.name] = a.value
	}
	return l
}

func (s *shapeSet) addResource(attributes []attribute) int32 {
	const noResource = -1 // keeps the keys of resources apart from those of shapes
	id, known := s.identify(noResource, ownValues{}, attributes, len(s.resources))
	if !known {
		s.resources = append(s.resources, labelsOf(attributes))
	}
	return id
}

// addShape does not keep attributes, so the caller can reuse the slice.
func (s *shapeSet) addShape(resource int32, own ownValues, attributes []attribute) int32 {
	id, known := s.identify(resource, own, attributes, len(s.shapes))
	if !known {
		attributes = slices.Clone(attributes)
		for i, a := range attributes {
			attributes[i].name = s.names.intern(a.name)
		}
		s.shapes = append(s.shapes, shape{origin: origin{resource: resource, own: own}, attributes: attributes})
	}
	return id
}

// identify returns the id that these parts already have, or gives them next.
func (s *shapeSet) identify(resource int32, own ownValues, attributes []attribute, next int) (id int32, known bool) {
	if s.ids == nil {
		s.ids, s.names = map[string]int32{}, interner{}
	}
	key := binary.AppendVarint(s.key[:0], int64(resource))
	for _, value := range own {
		key = appendText(key, value)
	}
	for _, a := range attributes {
		key = appendText(appendText(key, a.name), a.value)
	}
	s.key = key
	id, known = s.ids[string(key)]
	if !known {
		id = int32(next)
		s.ids[string(key)] = id
	}
	return id, known
}

// appendText extends a map key so that no two lists of strings give the same.
func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// lookup returns the value of the first of names that the shape has.
func (s *shapeSet) lookup(sh *shape, names []string) string {
	for _, name := range names {
		for _, a := range sh.attributes {
			if a.name == name && a.value != "" {
				return a.value
			}
		}
		if value := s.resources[sh.resource][name]; value != "" {
			return value
		}
	}
	return ""
}
