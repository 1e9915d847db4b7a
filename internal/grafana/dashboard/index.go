package dashboard

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"srelens/internal/grafana"
)

// Store is where dashboards are kept.
type Store interface {
	Dashboard(ctx context.Context, uid string) (grafana.Saved, error)
	Revisions(ctx context.Context) (map[string]string, error)
	LibraryPanel(ctx context.Context, uid string) (grafana.LibraryPanel, error)
}

const (
	// unversionedLife is how long a copy is used when Grafana lists no revision for it.
	unversionedLife = 5 * time.Minute
	// loaders is half of the client's concurrency, so that other reads of Grafana get through.
	loaders = 4
	// A search answers with what it has after loadWait. Loading goes on, for the next one.
	loadWait = 10 * time.Second
	loadLife = 10 * time.Minute
)

// Index keeps parsed dashboards for all the users of one Grafana organization.
// It holds no rights and no search results: a caller gets only the dashboards
// that it names. It is safe for concurrent use.
type Index struct {
	store   Store
	turns   chan struct{}
	flights singleflight.Group

	mu         sync.Mutex
	dashboards map[string]kept[*Dashboard]
	library    map[string]kept[Panel]
}

type kept[T any] struct {
	value    T
	revision string
	at       time.Time
}

func (k kept[T]) fresh() bool { return time.Since(k.at) < unversionedLife }

// NewIndex returns an empty index. It fills as it is used.
func NewIndex(store Store) *Index {
	return &Index{store: store, turns: make(chan struct{}, loaders), dashboards: map[string]kept[*Dashboard]{}, library: map[string]kept[Panel]{}}
}

// Load returns the dashboards with these uids, fetching those that are new or
// have changed, in order. If some are missing, the error says why.
func (x *Index) Load(ctx context.Context, uids []string) ([]*Dashboard, error) {
	revisions, _ := x.store.Revisions(ctx) // without them, age decides
	x.forgetDeleted(revisions)
	// The loading serves everyone, so it does not spend the run's budget or end with it.
	background, cancel := context.WithTimeout(context.Background(), loadLife)
	done := make(chan error, 1)
	go func() {
		defer cancel()
		var group errgroup.Group
		group.SetLimit(loaders)
		for _, uid := range uids {
			group.Go(func() error { return x.refresh(background, uid, revisions) })
		}
		done <- group.Wait()
	}()
	err := errors.New("they are still being read; search again shortly")
	select {
	case err = <-done:
	case <-time.After(loadWait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var loaded []*Dashboard
	for _, uid := range uids {
		if d := x.current(uid, revisions); d != nil {
			loaded = append(loaded, d)
		}
	}
	return loaded, err
}

func (x *Index) forgetDeleted(revisions map[string]string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	maps.DeleteFunc(x.dashboards, func(uid string, k kept[*Dashboard]) bool {
		_, listed := revisions[uid]
		return !listed && !k.fresh()
	})
}

func (x *Index) current(uid string, revisions map[string]string) *Dashboard {
	x.mu.Lock()
	defer x.mu.Unlock()
	k, ok := x.dashboards[uid]
	if revision, listed := revisions[uid]; ok && ((listed && k.revision == revision) || (!listed && k.fresh())) {
		return k.value
	}
	return nil
}

func (x *Index) refresh(ctx context.Context, uid string, revisions map[string]string) error {
	_, err, _ := x.flights.Do(uid, func() (any, error) {
		d := x.current(uid, revisions)
		if d == nil {
			x.turns <- struct{}{}
			saved, err := x.store.Dashboard(ctx, uid)
			<-x.turns
			if err != nil {
				return nil, err
			}
			d = Parse(saved)
			x.mu.Lock()
			x.dashboards[uid] = kept[*Dashboard]{d, saved.Revision, time.Now()}
			x.mu.Unlock()
		}
		return nil, x.LoadLibrary(ctx, d)
	})
	return err
}

// LoadLibrary fetches the library panels of d that the index lacks.
func (x *Index) LoadLibrary(ctx context.Context, d *Dashboard) error {
	for _, p := range d.Panels {
		if p.Library == "" || x.shared(p.Library).fresh() {
			continue
		}
		found, err := x.store.LibraryPanel(ctx, p.Library)
		if err != nil && !grafana.NotFound(err) {
			return err
		}
		// With this field the model would be read as another reference to a library panel.
		model, _ := sjson.DeleteBytes(found.Model, "libraryPanel")
		shared := classicPanel(gjson.ParseBytes(model))
		shared.LibraryFolder = found.FolderUID
		x.mu.Lock()
		x.library[p.Library] = kept[Panel]{value: shared, at: time.Now()}
		x.mu.Unlock()
	}
	return nil
}

func (x *Index) shared(uid string) kept[Panel] {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.library[uid]
}

// WithLibrary returns d with its library panels filled in, except those in
// folders that the user may not read.
func (x *Index) WithLibrary(d *Dashboard, mayRead func(folderUID string) bool) *Dashboard {
	filled := *d
	filled.Panels = slices.Clone(d.Panels)
	for i, p := range d.Panels {
		if p.Library == "" {
			continue
		}
		if shared := x.shared(p.Library).value; shared.LibraryFolder == "" || mayRead(shared.LibraryFolder) {
			filled.Panels[i] = p.filled(shared)
		}
	}
	return &filled
}
