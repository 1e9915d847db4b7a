package reference

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"srelens/internal/config"
)

// document is what the tests need of one page of the manual.
type document struct {
	anchors, links, examples []string
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor names a heading as GitHub does.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func parse(source []byte) (d document) {
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			d.anchors = append(d.anchors, anchor(string(node.Lines().Value(source))))
		case *ast.Link:
			d.links = append(d.links, string(node.Destination))
		case *ast.Image:
			d.links = append(d.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			if string(node.Language(source)) == "yaml" {
				d.examples = append(d.examples, string(node.Lines().Value(source)))
			}
		}
		return ast.WalkContinue, nil
	})
	return d
}

var repository = os.DirFS(root)

// manual returns the pages by their paths from the repository's root.
func manual(t *testing.T) map[string]document {
	pages := map[string]document{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		names, _ := fs.Glob(repository, pattern)
		if len(names) == 0 {
			t.Fatal("no page matches", pattern)
		}
		for _, name := range names {
			source, err := fs.ReadFile(repository, name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = parse(source)
		}
	}
	return pages
}

func TestLinksResolveAndReachEveryPage(t *testing.T) {
	pages, reached := manual(t), map[string]bool{"README.md": true}
	for name, page := range pages {
		for _, link := range page.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
			if err != nil || address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
				reached[target] = true
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				t.Errorf("%s links to %s, but that page has only %v", name, link, pages[target].anchors)
			}
		}
	}
	for name := range pages {
		if !reached[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func TestExampleConfigurationsLoad(t *testing.T) {
	// Every variable is set, to an address or to a secret that is long enough.
	anyVariable := func(name string) (string, bool) {
		if strings.HasSuffix(name, "_WEBHOOK") {
			return "https://example.com/hook", true
		}
		return "sixteen-characters", true
	}
	loaded := 0
	for name, page := range manual(t) {
		for _, example := range page.examples {
			if _, err := config.Parse([]byte(example), anyVariable); err != nil {
				t.Errorf("%s: %v, in:\n%s", name, err, example)
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("the manual has no example")
	}
}
