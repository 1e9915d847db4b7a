package snapshot

import (
	"context"
	"strings"

	"srelens/internal/dataset/recording"
	"srelens/internal/source/kubernetes/object"
	"srelens/internal/telemetry"
)

// objects saves each kind whole or not at all: in part of a list, an object
// would seem not to exist.
func (c *copier) objects(ctx context.Context, source telemetry.ClusterSource) error {
	sink, ok := c.sink.(recording.ObjectSink)
	if !ok {
		return nil
	}
	var forbidden []string
	for _, kind := range telemetry.ObjectKinds {
		listed, err := source.Objects(ctx, kind.In(c.Scope[telemetry.Namespace]))
		switch {
		case telemetry.KindOf(err) == telemetry.Unsupported:
		case telemetry.KindOf(err) == telemetry.Denied:
			forbidden = append(forbidden, kind.Resource)
		case err != nil:
			return err
		case listed.Precision == telemetry.Partial:
			c.partial("left out the %s: %s", kind.Resource, strings.Join(listed.Warnings, "; "))
		default:
			c.Count += len(listed.Data)
			if err := sink.Objects(object.List{Kind: kind.Name, Objects: listed.Data, CapturedAt: listed.Covered.To}); err != nil {
				return err
			}
		}
	}
	if len(forbidden) > 0 {
		c.partial("may not list %s", strings.Join(forbidden, ", "))
	}
	return nil
}
