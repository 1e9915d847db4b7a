package simulate

// The services that scenarios refer to.
const (
	gatewayName  = "gateway"
	mediaName    = "media"
	indexerName  = "indexer"
	databaseName = "photos-db"
	storeName    = "object-store"
)

// layout builds an environment, with sizes drawn from its dice.
type layout struct {
	dice
	env *environment
}

// newEnvironment deploys the photo service on six nodes in three zones. Traffic
// scales the request rates.
func newEnvironment(d dice, name, namespace string, traffic float64) *environment {
	l := layout{d, &environment{name: name, namespace: namespace}}
	zones := []*zone{{name: "eu-west-1a"}, {name: "eu-west-1b"}, {name: "eu-west-1c"}}
	for i := range 2 * len(zones) {
		l.env.nodes = append(l.env.nodes, &node{
			name: "node-" + d.suffix(5), zone: zones[i%len(zones)], otherCPU: d.between(0.5, 1.8),
		})
	}
	l.photoService()
	for _, r := range l.env.routes {
		r.rate *= traffic * d.between(0.9, 1.1)
		r.op.expect(r.rate)
	}
	l.schedule()
	return l.env
}

// photoService declares the call graph, leaves first.
func (l layout) photoService() {
	db, store := l.dependency(databaseName, overSQL, 10), l.dependency(storeName, overS3, 6)
	sql := func(name string, ms float64) *call { return always(l.remote(db, name, ms)) }
	s3 := func(name string, ms float64) *call { return always(l.remote(store, name, ms)) }

	auth := l.service("auth", overGRPC)
	verify := l.op(auth, "VerifyToken", "VerifyToken", "crypto/rsa.VerifyPKCS1v15", 4, sql("SELECT sessions", 3).in(0.15))
	verify.note = note{"refreshed session {hex} for user {id}", 0.015}

	users := l.service("users", overGRPC)
	profiles := l.op(users, "GetProfiles", "GetProfiles", "database/sql.(*Rows).Scan", 6, sql("SELECT users", 4).in(0.6))
	profiles.note = note{"loaded {n} profiles, {n} from cache", 0.07}

	notifications := l.service("notifications", overGRPC)
	notify := l.op(notifications, "Notify", "Notify", "text/template.(*Template).Execute", 8, sql("INSERT outbox", 5))
	notify.note = note{"queued push {hex} for {n} devices", 0.15}
	l.backgroundFailure(notify, 0.03, failure{status: statusInternal, kind: "*push.TokenError", message: "device token {hex} is no longer registered"})

	search := l.service("search", overGRPC)
	search.exponential = true
	query := l.op(search, "SearchPhotos", "SearchPhotos", "container/heap.Fix", 22,
		sql("SELECT tags", 12), always(profiles).optionalCall("ranked results by affinity to {n} owners"))
	query.note = note{"query {hex} matched {n} photos", 0.1}
	index := l.op(search, "IndexPhoto", "IndexPhoto", "strings.FieldsFunc", 9, sql("INSERT tags", 6))

	media := l.service(mediaName, overGRPC)
	media.replicas = 2
	get := l.op(media, "GetMedia", "GetMedia", "hash/crc32.Update", 7, sql("SELECT media", 3), s3("GetObject", 28))
	get.missing, get.note = 0.015, note{"served media {id} ({n} KiB)", 0.05}
	list := l.op(media, "ListMedia", "ListMedia", "database/sql.(*Rows).Scan", 6, sql("SELECT media", 3))
	upload := l.op(media, "UploadMedia", "UploadMedia", "crypto/md5.block", 24, s3("PutObject", 110), sql("INSERT media", 6),
		always(index).optionalCall("submitted media {id} for indexing"))
	upload.note = note{"stored media {id} as originals/{hex}.jpg", 0.15}
	duplicate := l.op(media, "CopyMedia", "CopyMedia", "crypto/sha256.block", 35, s3("CopyObject", 1300), sql("INSERT media", 6))
	duplicate.note = note{"copied media {id} to album {id} ({n} MiB)", 0.15}

	thumbnails := l.service("thumbnails", overHTTP)
	thumbnail := l.op(thumbnails, "GET /thumbnails/{id}", "render", "image/jpeg.(*decoder).processSOS", 26, always(get).in(0.5))
	thumbnail.note = note{"rendered thumbnail {id} at {n}x{n}", 0.07}
	l.backgroundFailure(thumbnail, 0.004, thumbnail.crash("parseExif", "slice bounds out of range [:{id}] with capacity {n}"))

	albums := l.service("albums", overHTTP)
	album := l.op(albums, "GET /albums/{id}", "getAlbum", "slices.SortFunc", 9, sql("SELECT albums", 5), always(list))
	album.missing, album.note = 0.02, note{"album {id} has {n} photos", 0.08}
	share := l.op(albums, "POST /albums/{id}/shares", "shareAlbum", "crypto/hmac.New", 8, sql("INSERT shares", 6),
		always(notify).optionalCall("told {n} members about album {id}"))

	feed := l.service("feed", overHTTP)
	feed.exponential = true
	timeline := l.op(feed, "GET /feeds/{id}", "getFeed", "slices.SortFunc", 16,
		sql("SELECT follows", 8), always(album).in(0.4), always(profiles).optionalCall("attached {n} author profiles to feed {id}"))
	timeline.note = note{"built feed for user {id} with {n} items", 0.08}

	gateway := l.service(gatewayName, overHTTP)
	expose := func(name string, rate float64, backend *operation) {
		op := l.op(gateway, name, "proxy", "crypto/tls.(*Conn).Write", 2, always(verify), always(backend))
		op.note = note{name + " 200 client={ip} request={hex}", 0.025}
		l.env.routes = append(l.env.routes, &route{op, rate})
	}
	expose("GET /v1/feed", 1.3, timeline)
	expose("GET /v1/albums/{id}", 1, album)
	expose("POST /v1/albums/{id}/shares", 0.8, share)
	expose("GET /v1/photos/{id}", 1.1, get)
	expose("GET /v1/photos/{id}/thumbnail", 1.5, thumbnail)
	expose("POST /v1/photos", 0.8, upload)
	expose("POST /v1/photos/{id}/copy", 0.5, duplicate)
	expose("GET /v1/search", 0.9, query)

	l.service(indexerName, overHTTP).replicas = 2
}

func (l layout) service(name string, p protocol) *service {
	s := &service{
		name: name, env: l.env, protocol: p, replicas: 2 + l.IntN(2),
		release: release{major: 1 + l.IntN(3), minor: l.IntN(40), hash: l.suffix(10)},
	}
	s.bugs = []*bug{{share: l.between(0.0002, 0.001), failure: failure{
		status: statusInternal, kind: "*net.OpError", message: "write tcp {ip}:8080: write: broken pipe",
	}}}
	l.env.services = append(l.env.services, s)
	return s
}

func (l layout) dependency(name string, p protocol, poolSize int) *service {
	s := &service{name: name, env: l.env, protocol: p, poolSize: poolSize}
	l.env.services = append(l.env.services, s)
	return s
}

// op adds an operation that computes for about ms milliseconds, mostly in busiest.
func (l layout) op(s *service, name, handler, busiest string, ms float64, calls ...*call) *operation {
	op := &operation{service: s, name: name, handler: s.symbol("(*Server)." + handler), calls: calls}
	encoder := "encoding/json.Marshal"
	if s.protocol == overGRPC {
		encoder = "google.golang.org/protobuf/proto.Marshal"
	}
	cpu := ms * millisecond * l.between(0.8, 1.25)
	op.work = []*function{op.function(busiest, 0.7*cpu), op.function(encoder, 0.3*cpu)}
	s.ops = append(s.ops, op)
	return op
}

// remote adds an operation of a dependency that takes about ms milliseconds.
func (l layout) remote(s *service, name string, ms float64) *operation {
	op := &operation{service: s, name: name, wait: ms * millisecond * l.between(0.9, 1.1)}
	s.ops = append(s.ops, op)
	return op
}

// backgroundFailure adds a failure that has always been there.
func (l layout) backgroundFailure(op *operation, share float64, f failure) {
	op.service.bugs = append(op.service.bugs, &bug{op, share * l.between(0.6, 1.4), f})
}

// schedule deals the pods out to the nodes, which puts those of a service in
// different zones.
func (l layout) schedule() {
	next := 0
	for _, i := range l.Perm(len(l.env.services)) {
		s := l.env.services[i]
		for range s.replicas {
			p := newPod(l.dice, s, l.env.nodes[next%len(l.env.nodes)], s.release)
			s.pods = append(s.pods, p)
			next++
		}
	}
}

func always(to *operation) *call { return &call{to: to, share: 1} }

// in limits the call to a share of the requests.
func (c *call) in(share float64) *call {
	c.share = share
	return c
}

// optionalCall makes the call one that the caller can do without, and logs when it is made.
func (c *call) optionalCall(template string) *call {
	c.optional, c.note = true, note{template, 0.2}
	return c
}
