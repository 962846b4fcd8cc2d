package command

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

const lookupTimeout = time.Minute

// restoreState merges each guard's snapshot into the state of the current directory, if its cluster is live.
func restoreState(ctx context.Context, source apitoken.Source, stdout io.Writer) error {
	cli := tfstate.FindCLI()
	state, err := cli.Pull(ctx)
	if err != nil {
		return clierror.From(err).WithHint("run this in the root module and workspace, after %s init", cli.Program)
	}
	var snapshots []tfstate.Snapshot
	var skipped error
	for _, entry := range state.ListGuards() {
		stored, err := entry.GetPrivate(guard.SnapshotKey)
		if err != nil {
			return fmt.Errorf("cannot parse the private state of %s: %w", entry.Address(), err)
		}
		if stored == nil {
			continue
		}
		var snapshot tfstate.Snapshot
		if json.Unmarshal(stored, &snapshot) != nil {
			return fmt.Errorf("cannot parse the snapshot in %s", entry.Address())
		}
		// One cluster that is deleted must not prevent the restoration of another.
		if err := confirmClusterIsLive(ctx, entry, source); err != nil {
			skipped = err
			continue
		}
		if err := entry.DeletePrivate(guard.SnapshotKey); err != nil {
			return err
		}
		snapshots = append(snapshots, snapshot)
	}
	if len(snapshots) == 0 {
		if skipped == nil {
			fmt.Fprintln(stdout, "nothing to restore: no guard in this workspace has a snapshot")
		}
		return skipped
	}
	var restored []string
	for _, snapshot := range snapshots {
		restored = slices.Concat(restored, state.Restore(snapshot))
	}
	if err := cli.Push(ctx, state); err != nil {
		return clierror.From(err).WithHint("the snapshot is kept; run this again when no other run uses the state")
	}
	for _, address := range restored {
		fmt.Fprintln(stdout, "restored "+address)
	}
	if len(restored) == 0 {
		fmt.Fprintln(stdout, "no resource was missing; the snapshot is removed")
	}
	return skipped
}

func confirmClusterIsLive(ctx context.Context, entry tfstate.Entry, source apitoken.Source) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	record := guard.Record{
		ClusterID:        entry.GetAttribute[string]("cluster_id"),
		TeamID:           entry.GetAttribute[string]("team_id"),
		TokenFingerprint: entry.GetAttribute[string]("token_fingerprint"),
	}
	stored, err := entry.GetPrivate(guard.EndpointKey)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &record.Endpoint)
	}
	if err != nil {
		return err
	}
	var api *doapi.Client
	if record.IsDigitalOcean() {
		if api, err = guard.LoadAPI(ctx, cmp.Or(source, guard.DefaultSource), os.Getenv); err != nil {
			return err
		}
	}
	_, status, err := record.LookUp(ctx, api)
	if err != nil || status == guard.StatusLive {
		return err
	}
	return clierror.New(clierror.ClusterNotFound,
		"cluster %s of %s was not found, so its resources were not restored", record.ClusterID, entry.Address()).
		WithHint("if it is deleted, apply again to complete the replacement; if not, check the API token and network")
}
