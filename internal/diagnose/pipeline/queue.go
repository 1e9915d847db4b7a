package pipeline

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"srelens/internal/telemetry"
)

// The room that diagnoses take, in units of about 16 MB. One that mostly waits for
// servers takes little, so that a whole team can ask at once. One that has many
// series, or computes from recorded data, takes the most: more of those would only
// share the same cores, and all finish late.
const (
	roomInAll     = 16
	maxRoomOfOne  = 4
	seriesPerUnit = 3000
)

// Queue is what the diagnoses of one process share: memory, and the answers of datasources.
type Queue struct {
	telemetry.SharedReads
	room *semaphore.Weighted
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{room: semaphore.NewWeighted(roomInAll)} }

// Admit returns a Request.Admit that waits for room in the queue.
func (q *Queue) Admit(recorded bool) func(context.Context, int) (func(), error) {
	return func(ctx context.Context, series int) (func(), error) {
		units := int64(min(maxRoomOfOne, 1+series/seriesPerUnit))
		if recorded {
			units = maxRoomOfOne
		}
		if err := q.room.Acquire(ctx, units); err != nil {
			return nil, fmt.Errorf("other diagnoses were still running: %w", err)
		}
		return func() { q.room.Release(units) }, nil
	}
}
