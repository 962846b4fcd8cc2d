package clusterstate

import (
	"os"
	"testing"
	"time"

	"doks-auth/internal/doapi"
)

const sampleID = "3f1c0a52-7d4e-4b6a-9c1d-2e8f5a7b9c0d"

var sampleTime = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// copySample sets the mtime, which git does not store and which in format 1 is the last-seen time.
func copySample(t *testing.T, name string, mtime time.Time) Store {
	t.Helper()
	store := Store{Directory: t.TempDir()}
	if err := os.CopyFS(store.Directory, os.DirFS("../../testdata/formats/"+name)); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(store.getPath(sampleID, lastSeenSuffix), mtime, mtime); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestGetLastSeen(t *testing.T) {
	later, earlier := sampleTime.Add(24*time.Hour), sampleTime.Add(-24*time.Hour)
	for _, test := range []struct {
		name, sample            string
		mtime, apiNow, expected time.Time
	}{
		{"format 1", "state-directory-1", sampleTime, later, sampleTime},
		{"format 2, copied later", "state-directory-2", later, later, sampleTime},
		{"format 1 in the future", "state-directory-1", sampleTime, earlier, time.Time{}},
		{"format 2 in the future", "state-directory-2", earlier, earlier, time.Time{}},
	} {
		actual := copySample(t, test.sample, test.mtime).GetLastSeen(sampleID, test.apiNow)
		if !actual.Equal(test.expected) {
			t.Errorf("%s: got %s", test.name, actual)
		}
	}
}

func TestRecordLastSeen(t *testing.T) {
	for _, test := range []struct {
		name, sample     string
		newest, expected time.Duration // after sampleTime
	}{
		{"migrates format 1", "state-directory-1", -time.Hour, -time.Hour},
		{"advances", "state-directory-2", time.Hour, time.Hour},
		{"never goes back", "state-directory-2", -time.Hour, 0},
	} {
		store, apiNow := copySample(t, test.sample, sampleTime), sampleTime.Add(24*time.Hour)
		err := store.RecordLastSeen(t.Context(), []doapi.Cluster{
			{ID: sampleID}, {ID: "9b7e0a52-7d4e-4b6a-9c1d-2e8f5a7b9c0d", CreatedAt: sampleTime.Add(test.newest)},
		}, apiNow)
		if actual := store.GetLastSeen(sampleID, apiNow); err != nil || !actual.Equal(sampleTime.Add(test.expected)) {
			t.Errorf("%s: got %s, %v", test.name, actual, err)
		}
	}
}

func TestDequeueNotice_Format1(t *testing.T) {
	store := copySample(t, "state-directory-1", sampleTime)
	store.QueueNotice(sampleID, `the cluster named "prod" was replaced`) // already shown
	for _, expected := range []string{`the cluster that was named "prod" is now named "prod-old"`, ""} {
		if actual := store.DequeueNotice(sampleID); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
