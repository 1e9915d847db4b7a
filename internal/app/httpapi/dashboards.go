package httpapi

// Dashboard is one that a proposal can be made for.
type Dashboard struct {
	UID   string `json:"uid"`
	Title string `json:"title"`
}

// Proposed is a proposal that no conversation holds. Its state is read from Grafana.
type Proposed struct {
	Proposal any    `json:"proposal"` // for the page, which applies it
	State    string `json:"state"`
}

func listDashboards(c *call) error {
	if err := c.throttle("dashboards", listingsPerMinute); err != nil {
		return err
	}
	items, err := c.app.Editable(c.ctx, c.user)
	return c.reply(object{"items": items}, err)
}

func proposeAnnotation(c *call) error {
	var body struct {
		Dashboard string `json:"dashboard"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if err := c.throttle("dashboards", listingsPerMinute); err != nil {
		return err
	}
	r, err := c.investigations().Get(c.ctx, c.path("id"))
	if err != nil {
		return err
	}
	mark, err := r.Mark()
	if err != nil {
		return err
	}
	proposed, err := c.app.ProposeAnnotation(c.ctx, c.user, mark, body.Dashboard)
	c.change = "annotation " + proposed.State + " for the dashboard " + body.Dashboard
	return c.reply(proposed, err)
}
