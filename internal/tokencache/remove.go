package tokencache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"doks-auth/internal/doapi"
)

// maxFileAge is the longest lifetime of a token.
const maxFileAge = 7 * 24 * time.Hour

// fileGroup is the files of one key, and the record among them if there is one.
type fileGroup struct {
	key    Key
	files  []fs.DirEntry
	record Record
}

// listGroups omits files that the cache did not create, in case the directory is shared.
func (c Cache) listGroups() ([]*fileGroup, error) {
	files, err := os.ReadDir(c.Directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var groups []*fileGroup
	groupByKey := map[Key]*fileGroup{}
	for _, file := range files {
		name, _, _ := strings.Cut(strings.TrimPrefix(file.Name(), ".tmp-"), ".")
		key := Key(name)
		isDigest := len(name) == 2*keyBytes && strings.Trim(name, "0123456789abcdef") == ""
		if !isDigest && !strings.HasPrefix(name, string(lastFailureKey)) && key != lastBackgroundKey {
			continue
		}
		group := groupByKey[key]
		if group == nil {
			group = &fileGroup{key: key}
			groupByKey[key], groups = group, append(groups, group)
		}
		group.files = append(group.files, file)
		if file.Name() == name+recordSuffix {
			group.record = c.GetRecord(key)
		}
	}
	return groups, err
}

// RemoveExpired removes expired tokens, and any other file once no token in it can still be valid.
func (c Cache) RemoveExpired(now time.Time) {
	groups, _ := c.listGroups()
	for _, group := range groups {
		if now.Before(group.record.Expiry) {
			continue
		}
		if group.record.ClusterID != "" {
			c.UpdateRecord(group.key, func(record *Record) {
				if !now.Before(record.Expiry) {
					*record = Record{}
				}
			})
		}
		for _, file := range group.files {
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > maxFileAge {
				_ = os.Remove(filepath.Join(c.Directory, file.Name()))
			}
		}
	}
}

// Clear empties the cache, and returns the number of tokens that it held.
func (c Cache) Clear() (tokenCount int, err error) {
	defer os.Remove(c.getPath(writeLockKey, lockSuffix))
	return c.removeGroups(func(groups []*fileGroup) []*fileGroup { return groups })
}

// RemoveTokens removes the tokens of the matching clusters, for every API token, and returns their number.
// With logOut it removes their single sign-on sessions even if another cluster uses them.
func (c Cache) RemoveTokens(matches func(doapi.Cluster) bool, logOut bool) (tokenCount int, err error) {
	return c.removeGroups(func(groups []*fileGroup) []*fileGroup {
		// A cluster list knows names and tags that are newer than a record's.
		var clusters []doapi.Cluster
		for _, group := range groups {
			clusters = append(append(clusters, group.record.GetCluster()), c.GetClusterList(group.key).Clusters...)
		}
		isMatch := map[string]bool{}
		for _, cluster := range clusters {
			isMatch[cluster.ID] = isMatch[cluster.ID] || cluster.ID != "" && matches(cluster)
		}
		isRemoved, isInUse := map[Key]bool{}, map[Key]bool{}
		for _, group := range groups {
			sessionKey := newSessionKey(group.record.Issuer)
			if isMatch[group.record.ClusterID] {
				isRemoved[group.key], isRemoved[sessionKey] = true, true
			} else {
				isInUse[sessionKey] = !logOut
			}
		}
		return slices.DeleteFunc(groups, func(group *fileGroup) bool {
			return !isRemoved[group.key] || isInUse[group.key]
		})
	})
}

func (c Cache) removeGroups(choose func([]*fileGroup) []*fileGroup) (tokenCount int, err error) {
	if _, err := os.Stat(c.Directory); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	tokens := map[string]bool{}
	err = c.withWriteLock(func() error {
		groups, err := c.listGroups()
		for _, group := range choose(groups) {
			if group.record.Token != "" {
				tokens[group.record.Token] = true
			}
			for _, file := range group.files {
				err = errors.Join(err, os.Remove(filepath.Join(c.Directory, file.Name())))
			}
		}
		return err
	})
	return len(tokens), err
}
