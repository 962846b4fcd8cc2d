package tokencache

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"doks-auth/internal/doapi"
)

const (
	recordFormat = 1
	recordSuffix = ".json"
)

// Record is one cluster's token and CA. It is the cache file format. Times are on the local clock, except APIExpiry.
type Record struct {
	Format int `json:"format"`
	Key    Key `json:"key"`
	// TokenFingerprint identifies the API token that the token was issued to.
	TokenFingerprint string `json:"account,omitzero"`
	// IsAmbiguous is set in a record that was stored under a name that several clusters had.
	IsAmbiguous bool `json:"twins,omitzero"`

	ClusterID string `json:"id"`
	// Name and Tags are the cluster's at CheckedAt.
	Name     string   `json:"name"`
	Tags     []string `json:"tags,omitempty"`
	Endpoint string   `json:"endpoint"`
	CA       string   `json:"ca"`

	// Token is empty once the cluster has rejected it.
	Token string `json:"token"`
	// Issuer holds the issuer's URL and the client ID if Token is an ID token from single sign-on.
	Issuer           string    `json:"issuer,omitzero"`
	IsRefreshable    bool      `json:"refreshable,omitzero"`
	RequestedSeconds int64     `json:"asked_seconds"`
	GrantedSeconds   int64     `json:"granted_seconds"`
	APIExpiry        time.Time `json:"api_expiry,omitzero"`
	Expiry           time.Time `json:"expiry"`
	// CheckedAt is when the token was last known to be valid. Zero makes the next caller probe it.
	CheckedAt  time.Time `json:"checked_at"`
	OutageAt   time.Time `json:"outage_at,omitzero"`
	RejectedAt time.Time `json:"rejected_at,omitzero"`
}

// GetCluster returns what the record knows of its cluster.
func (r Record) GetCluster() doapi.Cluster {
	return doapi.Cluster{ID: r.ClusterID, Name: r.Name, Tags: r.Tags, Endpoint: r.Endpoint}
}

// GetRecord returns the zero Record unless the file is intact, of this format, and was stored under key.
func (c Cache) GetRecord(key Key) Record {
	record, err := c.readJSON[Record](key, recordSuffix)
	if err == nil && (record.Format != recordFormat || record.Key != key || record.ClusterID == "" || record.CA == "") {
		err = errors.New("it has another format")
	}
	if err == nil {
		return record
	}
	if !errors.Is(err, fs.ErrNotExist) {
		c.Logf("ignoring %s: %v", c.getPath(key, recordSuffix), err)
	}
	return Record{}
}

// PutRecord stores the record under key.
func (c Cache) PutRecord(key Key, record Record) {
	c.UpdateRecord(key, func(stored *Record) { *stored = record })
}

// UpdateRecord changes the record under key atomically. Leaving the zero Record removes the file.
func (c Cache) UpdateRecord(key Key, update func(*Record)) {
	err := c.withWriteLock(func() error {
		record := c.GetRecord(key)
		existed := record.ClusterID != ""
		update(&record)
		switch {
		case record.ClusterID != "":
			record.Format, record.Key = recordFormat, key
			return c.writeJSON(key, recordSuffix, record)
		case existed:
			return os.Remove(c.getPath(key, recordSuffix))
		}
		return nil
	})
	if err != nil {
		c.Logf("cannot cache the token: %v", err)
	}
}
