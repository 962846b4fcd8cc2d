package doapi

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/url"

	"go.yaml.in/yaml/v4"
)

// GetSSOClusterCA returns the CA of a cluster that has single sign-on, in PEM, without issuing a token.
func (c *Client) GetSSOClusterCA(ctx context.Context, id string) (caPEM string, err error) {
	response, _, err := c.get[bytes.Buffer](ctx, clustersPath+"/"+url.PathEscape(id)+"/kubeconfig?type=sso")
	if err != nil {
		return "", c.describeError(err, accessScope)
	}
	var config struct {
		Clusters []struct {
			Cluster struct {
				CA string `yaml:"certificate-authority-data"`
			}
		}
	}
	if yaml.Unmarshal(response.Bytes(), &config) == nil && len(config.Clusters) == 1 {
		ca, err := base64.StdEncoding.DecodeString(config.Clusters[0].Cluster.CA)
		if err == nil && len(ca) > 0 {
			return string(ca), nil
		}
	}
	return "", c.newUnavailableError("DigitalOcean sent a kubeconfig with no CA for cluster %s", id)
}
