package config

import "fmt"

// RunbookSource is a folder of runbooks, or an address below which an alert's runbook_url is fetched.
type RunbookSource struct {
	// Path is a folder of Markdown files. Not in the plugin.
	Path string `yaml:"path,omitempty"`
	// URL is an address below which an alert's `runbook_url` may be fetched, in place of a path.
	URL string `yaml:"url,omitempty"`
}

func validateRunbooks(c *checker, sources []RunbookSource) {
	for i, source := range sources {
		path := fmt.Sprintf("runbooks[%d]", i)
		if c.address(path+".url", source.URL); (source.Path == "") == (source.URL == "") {
			c.fail(path, "needs either path or url")
		}
	}
}
