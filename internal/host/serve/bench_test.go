//go:build linux

package serve

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func buildProgram(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "srelens")
	if said, err := exec.Command("go", "build", "-o", program, "srelens/cmd/srelens").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, said)
	}
	return program
}

// launch starts the real program on a new store, and returns once it is ready.
func launch(b *testing.B, program string) (cmd *exec.Cmd, site string) {
	cmd = exec.CommandContext(b.Context(), program, "serve", "--listen=0")
	cmd.Env = []string{"HOME=" + b.TempDir(), TokenVariable + "=" + ownerToken}
	out, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	for lines := bufio.NewScanner(out); !strings.HasPrefix(site, "http") && lines.Scan(); {
		site = strings.Trim(lines.Text(), " /")
	}
	res, err := http.Get(site + "/readyz")
	must(b, err)
	res.Body.Close()
	return cmd, site
}

// finish stops the program, and returns the most memory that it held, in MB.
func finish(b *testing.B, cmd *exec.Cmd) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	must(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	must(b, cmd.Process.Signal(os.Interrupt))
	must(b, cmd.Wait())
	return peak * 1024 / 1e6
}

func BenchmarkReady(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		cmd, _ := launch(b, program)
		b.StopTimer()
		time.Sleep(2 * time.Second)
		b.ReportMetric(finish(b, cmd), "idle-MB")
		b.StartTimer()
	}
}
