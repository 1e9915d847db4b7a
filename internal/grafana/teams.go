package grafana

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"srelens/internal/auth"
	"srelens/internal/source/remote"
)

// Teams lists the teams of the token's org, up to 5,000.
func (c *Client) Teams(ctx context.Context) ([]auth.Team, error) {
	var answer struct {
		Teams []struct {
			ID   int64
			Name string
		}
	}
	err := c.http.Decode(ctx, remote.Request{Path: "api/teams/search", Query: url.Values{"perpage": {"5000"}}}, &answer)
	var teams []auth.Team
	for _, team := range answer.Teams {
		teams = append(teams, auth.Team{ID: strconv.FormatInt(team.ID, 10), Name: team.Name})
	}
	return teams, err
}

// TeamsOf returns those of the teams that the user is in. Only a server
// administrator may list a user's teams, so each team has to be asked.
func (c *Client) TeamsOf(ctx context.Context, user auth.Principal, teams []string) ([]string, error) {
	own := make([]string, len(teams))
	var asking errgroup.Group
	for i, team := range teams {
		asking.Go(func() error {
			members, err := c.access.members.get(ctx, team)
			if slices.Contains(members, user.ID) {
				own[i] = team
			}
			return err
		})
	}
	err := asking.Wait()
	return slices.DeleteFunc(own, func(team string) bool { return team == "" }), err
}

func (a *access) readMembers(ctx context.Context, team string) ([]string, error) {
	var members []struct{ UserID int64 }
	err := a.http.Decode(ctx, remote.Request{Path: "api/teams/" + url.PathEscape(team) + "/members"}, &members)
	if remote.Status(err) == http.StatusNotFound {
		return nil, nil
	}
	var ids []string
	for _, member := range members {
		ids = append(ids, "user:"+strconv.FormatInt(member.UserID, 10))
	}
	return ids, err
}
