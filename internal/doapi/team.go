package doapi

import (
	"context"
	"net/http"

	"github.com/digitalocean/godo"
)

// Team is a DigitalOcean team.
type Team struct{ ID, Name string }

// GetTeam returns the API token's team, or the zero Team if the token may not read it.
func (c *Client) GetTeam(ctx context.Context) (Team, error) {
	response, _, err := c.get[struct {
		Account godo.Account `json:"account"`
	}](ctx, "v2/account")
	switch getStatusCode(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		// The status for a missing scope is undocumented. An invalid token fails the cluster list anyway.
		return Team{}, nil
	}
	if err != nil {
		return Team{}, c.describeError(err, "")
	}
	if response.Account.Team == nil {
		return Team{}, nil
	}
	return Team{ID: response.Account.Team.UUID, Name: response.Account.Team.Name}, nil
}

// GetTeamID returns the ID of GetTeam's result.
func (c *Client) GetTeamID(ctx context.Context) (string, error) {
	team, err := c.GetTeam(ctx)
	return team.ID, err
}
