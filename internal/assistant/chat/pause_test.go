package chat

import (
	"testing"

	"srelens/internal/source/remote/remotetest"
	"srelens/internal/store/redis"
	"srelens/internal/store/sqlite"
	"srelens/internal/store/storetest"
)

func TestOnlyAResumeLiftsAPause(t *testing.T) {
	server, file := storetest.StartRedis(t, `save ""`), must(sqlite.Open(""))
	defer file.Close()
	restart := func() *Service {
		s := New(must(redis.Open(redis.Options{URL: server.URL})), Options{Notes: file})
		t.Cleanup(func() { _ = s.Close(t.Context()) })
		return s
	}
	ctx, s, c := t.Context(), restart(), user("editor", scripted{})
	is(t, s.SetPaused(ctx, c, true), nil)
	server.Kill()
	is(t, failure(s.Ask(ctx, c, Question{Question: "why"})), ErrPaused)
	s = restart()
	is(t, failure(s.Ask(ctx, c, Question{Question: "why"})), ErrPaused)

	server.Start() // empty
	remotetest.Await(t, "Redis to answer", func() bool { return s.Storage(ctx) == Durable })
	other := onRedis(t, server)
	equal(t, []bool{s.Paused(ctx, c), other.Paused(ctx, c)}, []bool{true, true})
	is(t, other.SetPaused(ctx, c, false), nil)
	equal(t, []bool{s.Paused(ctx, c), restart().Paused(ctx, c)}, []bool{false, false})
}

func TestAReplicaThatKnowsNothingWaitsForStorageOrAnAdministrator(t *testing.T) {
	server := storetest.StartRedis(t, "")
	ctx, c := t.Context(), user("editor", scripted{})
	is(t, onRedis(t, server).SetPaused(ctx, c, true), nil)
	server.Do("SAVE")
	server.Kill()
	s := onRedis(t, server)
	is(t, failure(s.Ask(ctx, c, Question{Question: "why"})), ErrPauseUnknown)
	is(t, s.SetPaused(ctx, c, false), nil)
	is(t, s.CheckPause(ctx, c), nil)

	server.Start()
	remotetest.Await(t, "Redis to answer", func() bool { return s.Storage(ctx) == Durable })
	is(t, s.CheckPause(ctx, c), ErrPaused)
}
