package telemetry

import (
	"cmp"
)

// Underscored spells a label's name as Prometheus does.
func Underscored(name string) string { return string(appendUnderscored(nil, name)) }

func appendUnderscored(spelt []byte, name string) []byte {
	for _, b := range []byte(name) {
		if b == '.' || b == '/' {
			b = '_'
		}
		spelt = append(spelt, b)
	}
	return spelt
}

// First returns the value of the first of the names that is set, as it is
// written or as Prometheus spells it.
func (l Labels) First(names ...string) string {
	if len(l) == 0 {
		return ""
	}
	var buffer [64]byte // this runs for every span and line, so it allocates nothing
	for _, name := range names {
		if value := cmp.Or(l[name], l[string(appendUnderscored(buffer[:0], name))]); value != "" {
			return value
		}
	}
	return ""
}
