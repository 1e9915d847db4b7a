package dashboard

// Grafana's grid is 24 columns wide.
const panelWidth, panelHeight = 12, 8

// nextCell returns where a new panel goes in a grid: below the others, or
// beside one that the draft has just added.
func nextCell(cells []cell) (x, y int64) {
	for _, c := range cells {
		x, y = 0, max(y, c.bottom)
		if c.added && c.x == 0 {
			x = panelWidth
		}
	}
	if x > 0 {
		y -= panelHeight
	}
	return x, y
}

type cell struct {
	x, bottom int64
	added     bool
}
