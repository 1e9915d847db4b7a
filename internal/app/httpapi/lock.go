package httpapi

import "context"

// SharedSettings are saved by the administrators' pages, in a store that has no
// conditional write. A page holds the lock from reading them to writing them.
type SharedSettings interface {
	// LockSettings reports false while another holds the lock.
	LockSettings(ctx context.Context, holder string) bool
	UnlockSettings(ctx context.Context, holder string)
}

// lockRoutes are served beside the others for an App with SharedSettings.
var lockRoutes = []route{
	{"PUT", "/admin/settings/locks/{id}", repair, lockSettings},
	{"DELETE", "/admin/settings/locks/{id}", repair, unlockSettings},
}

const maxLockID = 64

func lockSettings(c *call) error {
	if len(c.path("id")) > maxLockID {
		return Refuse(Invalid, "a lock's id has at most %d characters", maxLockID)
	}
	if !c.app.(SharedSettings).LockSettings(c.ctx, c.path("id")) {
		return Refuse(Busy, "another administrator is saving the settings; try again")
	}
	return c.done(nil)
}

func unlockSettings(c *call) error {
	c.app.(SharedSettings).UnlockSettings(c.ctx, c.path("id"))
	return c.done(nil)
}
