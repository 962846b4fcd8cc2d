package tokencache

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"time"

	"doks-auth/internal/doapi"
)

// A cluster list is stored as JSON lines, a header and then one cluster per line, so that a cache hit need not
// decode the clusters that it does not concern.
const (
	clusterListFormat   = 1
	clusterListSuffix   = ".clusters"
	maxClusterListBytes = 16 << 20
)

// ClusterList is the clusters that one API token saw.
type ClusterList struct {
	Format int `json:"format"`
	// RequestedAt is when the request started, so the list shows every change made before then.
	RequestedAt time.Time `json:"requested_at"`
	// IsStale makes every caller revalidate, whatever the age of the list.
	IsStale bool `json:"stale,omitzero"`
	// ClockSkew is how far the API's clock was ahead of the local one, or nil if unknown.
	ClockSkew        *time.Duration  `json:"-"`
	TokenFingerprint string          `json:"account"`
	Clusters         []doapi.Cluster `json:"-"`
}

type clusterListHeader struct {
	List            ClusterList `json:"list"`
	SkewNanoseconds *int64      `json:"skew_ns,omitzero"`
}

// GetClusterList returns the list under key, or the zero list. Given namesOrIDs, it may omit clusters that have none.
func (c Cache) GetClusterList(key Key, namesOrIDs ...string) ClusterList {
	list, lines := c.readClusterList(key)
	var needles [][]byte
	for _, text := range namesOrIDs {
		needle, _ := jsontext.AppendQuote(nil, text)
		needles = append(needles, needle)
	}
	for line := range bytes.Lines(lines) {
		if len(needles) > 0 && !slices.ContainsFunc(needles, func(n []byte) bool { return bytes.Contains(line, n) }) {
			continue
		}
		var cluster doapi.Cluster
		if json.Unmarshal(line, &cluster) != nil {
			return ClusterList{}
		}
		list.Clusters = append(list.Clusters, cluster)
	}
	return list
}

// GetClusterListTime returns the RequestedAt of the list under key, or zero.
func (c Cache) GetClusterListTime(key Key) time.Time {
	list, _ := c.readClusterList(key)
	return list.RequestedAt
}

func (c Cache) readClusterList(key Key) (list ClusterList, clusterLines []byte) {
	content, _ := c.readFile(key, clusterListSuffix, maxClusterListBytes)
	firstLine, clusterLines, _ := bytes.Cut(content, []byte("\n"))
	var header clusterListHeader
	if json.Unmarshal(firstLine, &header) != nil || header.List.Format != clusterListFormat {
		return ClusterList{}, nil
	}
	header.List.ClockSkew = (*time.Duration)(header.SkewNanoseconds)
	return header.List, clusterLines
}

// PutClusterList stores the list under key, unless a list that was requested later is there.
func (c Cache) PutClusterList(key Key, list ClusterList, now func() time.Time) {
	err := c.withWriteLock(func() error {
		if stored := c.GetClusterListTime(key); stored.After(list.RequestedAt) && !stored.After(now()) {
			return nil
		}
		return c.writeClusterList(key, list)
	})
	if err != nil {
		c.Logf("cannot cache the cluster list: %v", err)
	}
}

// MarkClusterListStale sets IsStale in the list under key.
func (c Cache) MarkClusterListStale(key Key) {
	_ = c.withWriteLock(func() error {
		list := c.GetClusterList(key)
		list.IsStale = true
		return c.writeClusterList(key, list)
	})
}

func (c Cache) writeClusterList(key Key, list ClusterList) error {
	list.Format = clusterListFormat
	var content bytes.Buffer
	encoder := jsontext.NewEncoder(&content)
	err := json.MarshalEncode(encoder, clusterListHeader{list, (*int64)(list.ClockSkew)})
	for _, cluster := range list.Clusters {
		cluster.NodePools = nil
		err = cmp.Or(err, json.MarshalEncode(encoder, cluster, json.OmitZeroStructFields(true)))
	}
	if err != nil {
		return err
	}
	return c.writeFile(key, clusterListSuffix, content.Bytes())
}
