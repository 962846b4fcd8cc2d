package doapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"doks-auth/internal/clierror"
)

const (
	clustersPath     = "v2/kubernetes/clusters"
	pageSize         = 200
	maxPageCount     = 100
	maxParallelPages = 10
)

// ClusterList is a team's clusters, without those that are being deleted.
type ClusterList struct {
	Clusters []Cluster
	// ClockSkew is how far the API's clock is ahead of the local one, or nil if unknown.
	ClockSkew *time.Duration
}

type pageResponse struct {
	// An array bounds the memory that a response can claim. The last element detects an overflow.
	Clusters *[pageSize + 1]*Cluster `json:"kubernetes_clusters"`
	Links    struct {
		Pages struct {
			Next string `json:"next"`
		} `json:"pages"`
	} `json:"links"`
	Meta *struct {
		Total int `json:"total"`
	} `json:"meta"`
}

type page struct {
	clusters   []Cluster
	totalCount int
	hasNext    bool
	clockSkew  *time.Duration
}

// GetCluster returns the cluster with the given ID. found is false if the API token's team has no such cluster,
// or if the cluster is being deleted.
func (c *Client) GetCluster(ctx context.Context, id string) (cluster Cluster, found bool, err error) {
	response, _, err := c.get[struct {
		Cluster Cluster `json:"kubernetes_cluster"`
	}](ctx, clustersPath+"/"+url.PathEscape(id))
	switch {
	case getStatusCode(err) == http.StatusNotFound:
		return Cluster{}, false, nil
	case err != nil:
		return Cluster{}, false, c.describeError(err, readScope)
	case response.Cluster.ID != id:
		return Cluster{}, false, c.newUnavailableError("%s did not respond with cluster %s", c.Credential.APIURL, id)
	case response.Cluster.isDeleted():
		return Cluster{}, false, nil
	}
	return response.Cluster, true, nil
}

// ListClusters returns every cluster of the API token's team.
func (c *Client) ListClusters(ctx context.Context) (ClusterList, error) {
	return c.ListClustersExpecting(ctx, 0)
}

// ListClustersExpecting is ListClusters in one round trip, if the team has about expectedCount clusters.
func (c *Client) ListClustersExpecting(ctx context.Context, expectedCount int) (ClusterList, error) {
	for range maxAttempts {
		pages, err := c.getPages(ctx, countPages(expectedCount, pageSize))
		if err != nil {
			return ClusterList{}, err
		}
		// A cluster created or deleted between two pages shifts the rest, which could hide one.
		list := ClusterList{ClockSkew: pages[0].clockSkew}
		isSeen, hasShifted := map[string]bool{}, false
		for _, page := range pages {
			hasShifted = hasShifted || page.totalCount != pages[0].totalCount
			for _, cluster := range page.clusters {
				hasShifted = hasShifted || isSeen[cluster.ID]
				isSeen[cluster.ID] = true
			}
			list.Clusters = append(list.Clusters, slices.DeleteFunc(page.clusters, Cluster.isDeleted)...)
		}
		if !hasShifted {
			return list, nil
		}
	}
	return ClusterList{}, c.newUnavailableError("the cluster list kept changing while it was read")
}

func countPages(clusterCount, clustersPerPage int) int {
	return max(clusterCount-1, 0)/clustersPerPage + 1
}

// getPages requests pages by number, in parallel. It never follows a paging link, which could name another host.
func (c *Client) getPages(ctx context.Context, pageCount int) ([]page, error) {
	var pages []page
	for pageCount > len(pages) {
		if pageCount > maxPageCount {
			return nil, clierror.New(clierror.Unavailable, "the cluster list exceeds the limit of %d pages",
				maxPageCount).
				WithHint("check that DIGITALOCEAN_API_URL is DigitalOcean's API")
		}
		batch := make([]page, pageCount-len(pages))
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(maxParallelPages)
		for i := range batch {
			group.Go(func() (err error) {
				batch[i], err = c.getPage(groupCtx, len(pages)+i+1)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		pages = append(pages, batch...)
		if last := pages[pageCount-1]; len(last.clusters) > 0 {
			if last.hasNext {
				pageCount++
			}
			pageCount = max(pageCount, countPages(last.totalCount, max(len(pages[0].clusters), 1)))
		}
	}
	return pages, nil
}

func (c *Client) getPage(ctx context.Context, number int) (page, error) {
	path := fmt.Sprintf("%s?page=%d&per_page=%d", clustersPath, number, pageSize)
	response, clockSkew, err := c.get[pageResponse](ctx, path)
	if err != nil {
		return page{}, c.describeError(err, readScope)
	}
	// Another server's JSON must not be taken for a team without clusters.
	errMalformed := c.newUnavailableError("%s did not respond with a cluster list", c.Credential.APIURL)
	result := page{hasNext: response.Links.Pages.Next != "", clockSkew: clockSkew}
	if response.Meta != nil {
		result.totalCount = response.Meta.Total
	}
	if response.Clusters == nil {
		if response.Meta == nil || number == 1 && result.totalCount > 0 {
			return page{}, errMalformed
		}
		return result, nil
	}
	for i, cluster := range response.Clusters {
		if cluster == nil {
			continue
		}
		if cluster.ID == "" || i == pageSize {
			return page{}, errMalformed
		}
		result.clusters = append(result.clusters, *cluster)
	}
	return result, nil
}
