package doapi

import "context"

// Options are what a new cluster can be made with.
type Options struct {
	Versions []Option `json:"versions"`
	Regions  []Option `json:"regions"`
	Sizes    []Option `json:"sizes"`
}

// Option is one version, region or node size.
type Option struct {
	Slug string `json:"slug"`
}

// GetOptions returns what DigitalOcean offers now.
func (c *Client) GetOptions(ctx context.Context) (Options, error) {
	response, _, err := c.get[struct {
		Options Options `json:"options"`
	}](ctx, "v2/kubernetes/options")
	if err != nil {
		return Options{}, c.describeError(err, readScope)
	}
	return response.Options, nil
}
