//go:build unix

// Package release_test checks what make dist builds, and what deploy/ holds.
package release_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"srelens/internal/dev/preview"
	"srelens/internal/host/plugin"
)

const root = "../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// needs skips the test without a program or a file of the checkout. In CI it fails.
func needs(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		_, asProgram := exec.LookPath(name)
		if _, asFile := os.Stat(filepath.Join(root, name)); asProgram != nil && asFile != nil {
			if os.Getenv("CI") == "true" {
				t.Fatal(name, "is missing")
			}
			t.Skip(name, "is missing")
		}
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, failed.Stderr)
	}
	must(t, err)
	return string(out)
}

func version(t *testing.T) string {
	return gjson.Get(read(t, root, "web/src/plugin.json"), "info.version").Str
}

// TestDist builds for this machine without -trimpath, which would compile every
// package again. SRELENS_TEST_RELEASE names a finished release to test instead.
func TestDist(t *testing.T) {
	needs(t, "unzip", "sha256sum")
	release := os.Getenv("SRELENS_TEST_RELEASE")
	if release == "" {
		needs(t, "zip", "dist/srelens-app/module.js", "internal/host/serve/pages/dist")
		release = t.TempDir()
		run(t, root, ".ci/dist", release, runtime.GOOS+"/"+runtime.GOARCH)
	}
	zip, cli := plugin.ID+"-"+version(t)+".zip", strings.Join([]string{"srelens", version(t), runtime.GOOS, runtime.GOARCH}, "-")
	if checked := run(t, release, "sha256sum", "-c", "SHA256SUMS"); !strings.Contains(checked, zip) || !strings.Contains(checked, cli) {
		t.Errorf("the checksums cover only:\n%s", checked)
	}

	t.Run("plugin", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, "unzip", "-q", filepath.Join(release, zip))
		if top := run(t, dir, "ls", "-A"); top != plugin.ID+"\n" {
			t.Fatalf("Grafana wants one folder named for the plugin, not:\n%s", top)
		}
		dir = filepath.Join(dir, plugin.ID)
		manifest := gjson.Parse(read(t, dir, "plugin.json"))
		checkManifest(t, manifest)
		for _, name := range []string{"module.js", "README.md", "LICENSE", manifest.Get("info.logos.small").Str, manifest.Get("info.logos.large").Str} {
			read(t, dir, name)
		}
		if !strings.Contains(read(t, dir, "THIRD_PARTY_LICENSES"), "Apache License") {
			t.Error("the libraries' licences are missing")
		}
		checkStarts(t, filepath.Join(dir, manifest.Get("executable").Str+"_"+runtime.GOOS+"_"+runtime.GOARCH))
	})

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, "tar", "-xzf", filepath.Join(release, cli+".tar.gz"))
		binary := filepath.Join(dir, cli, "srelens")
		if got := run(t, dir, binary, "version"); !strings.HasPrefix(got, "srelens "+version(t)+" ") {
			t.Errorf("the version is %s", got)
		}
		checkDemo(t, binary)
		checkPages(t, binary)
	})
}

// checkManifest applies https://grafana.com/developers/plugin-tools/reference/plugin-json.
func checkManifest(t *testing.T, manifest gjson.Result) {
	for path, pattern := range map[string]string{
		"id": `[0-9a-z]+-([0-9a-z]+-)?app`, "type": `app`, "name": `.+`, "backend": `true`, "executable": `\w+`,
		"info.version": `\d+\.\d+\.\d+(-[\w.]+)?`, "info.updated": `\d{4}-\d\d-\d\d`, "info.keywords": `.+`,
		"info.logos.small": `.+\.svg`, "info.logos.large": `.+\.svg`,
		"dependencies.grafanaDependency":           `>=\d+\.\d+\.\d+(-0)?`,
		"@keys":                                    `\$schema|id|type|name|info|dependencies|backend|executable|preload|autoEnabled|state|iam|roles|includes|extensions`,
		"includes.#.type":                          `page`,
		"includes.#.path":                          `/(a|plugins)/` + plugin.ID + `(/.*)?`,
		"includes.#.role":                          `Viewer|Editor|Admin`,
		"includes.#(defaultNav==true)#|#":          `1`,
		"iam.permissions.#.action":                 `[a-z.]+:(read|query|access)`, // docs/security.md promises that SRELens only reads
		"extensions.addedLinks.#.title":            `.{10,}`,
		"extensions.addedLinks.#.targets|@flatten": `grafana/[a-z/]+`,
	} {
		values := manifest.Get(path).Array()
		if len(values) == 0 {
			t.Errorf("plugin.json lacks %s", path)
		}
		for _, value := range values {
			if !regexp.MustCompile("^(" + pattern + ")$").MatchString(value.String()) {
				t.Errorf("in plugin.json, %s has %s; want %s", path, value, pattern)
			}
		}
	}
}

func checkStarts(t *testing.T, binary string) {
	host, err := preview.Start(preview.Options{Binary: binary})
	must(t, err)
	defer host.Close()
	res, err := http.Post(strings.Replace(host.URL, "//", "//viewer:viewer@", 1)+"/api/plugins/srelens-app/resources/v1/investigate", "application/json", nil)
	must(t, err)
	defer res.Body.Close()
	report, err := io.ReadAll(res.Body)
	must(t, err)
	checkReport(t, string(report))
}

func checkPages(t *testing.T, binary string) {
	cmd := exec.CommandContext(t.Context(), binary, "serve", "--listen", "0")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer func() { must(t, errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())) }()
	var link string
	for lines := bufio.NewScanner(out); !strings.HasPrefix(link, "http") && lines.Scan(); {
		link = strings.TrimSpace(lines.Text())
	}
	jar, _ := cookiejar.New(nil)
	res, err := (&http.Client{Jar: jar}).Get(link)
	must(t, err)
	defer res.Body.Close()
	if page, _ := io.ReadAll(res.Body); !strings.Contains(string(page), "main.js") {
		t.Errorf("the printed link leads to:\n%s", page)
	}
}

func checkDemo(t *testing.T, binary string) {
	checkReport(t, run(t, t.TempDir(), binary, "demo", "--format", "json"))
}

func checkReport(t *testing.T, report string) {
	if gjson.Get(report, "verdict").Str != "cause_found" || gjson.Get(report, "suspects.0.service").Str != "media" {
		t.Errorf("the demo gives %.500s", report)
	}
}

// TestInstallFromAClone sees only what is committed.
func TestInstallFromAClone(t *testing.T) {
	needs(t, "git", ".git")
	checkout, err := filepath.Abs(root)
	must(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "-q", "--depth=1", "file://"+checkout, ".")
	run(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/srelens")
	must(t, os.RemoveAll(clone))
	checkDemo(t, filepath.Join(bin, "srelens"))
}
