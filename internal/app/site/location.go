package site

import (
	"net/url"
	"strings"

	"srelens/internal/config"
	"srelens/internal/store"
	"srelens/internal/store/redis"
)

// Location is all that it takes to open a store: a Redis, or else a SQLite file.
type Location struct {
	RedisURL   string `json:"redis_url,omitempty"`
	CACert     string `json:"ca_cert,omitempty"`
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  string `json:"client_key,omitempty"`
	Path       string `json:"path,omitempty"`
}

// RedisAt returns the location of a Redis that is reached with the certificates of storage.
func RedisAt(address config.Secret, storage config.Storage) (Location, error) {
	authority, err := storage.PEM()
	if err != nil {
		return Location{}, config.Problem{Path: "storage", Message: err.Error()}
	}
	return Location{RedisURL: string(address), CACert: string(authority), ClientCert: storage.ClientCert, ClientKey: string(storage.ClientKey)}, nil
}

// OpenRedis contacts nothing, so a Redis that is down delays no start.
func (l Location) OpenRedis() (store.Store, error) {
	secure, err := config.Storage{Trust: config.Trust{CACert: l.CACert}, ClientCert: l.ClientCert, ClientKey: config.Secret(l.ClientKey)}.TLS()
	if err != nil {
		return nil, config.Problem{Path: "storage", Message: err.Error()}
	}
	s, err := redis.Open(redis.Options{URL: l.RedisURL, TLS: secure})
	if err != nil {
		return nil, config.Problem{Path: "storage.redis_url", Message: err.Error()}
	}
	return s, nil
}

// String names the store without its credentials, so a change of password leaves it the same.
func (l Location) String() string {
	u, err := url.Parse(strings.TrimSpace(l.RedisURL))
	if l.RedisURL == "" || err != nil {
		return l.Path
	}
	query := u.Query()
	query.Del("username")
	query.Del("password")
	u.User, u.RawQuery = nil, query.Encode()
	return u.String()
}
