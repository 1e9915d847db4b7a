package observe_test

import (
	"fmt"
	"testing"
	"time"

	"srelens/internal/assistant/tool"
)

func TestFiguresForAWholeWindow(t *testing.T) {
	f := newFixture()
	f.counter("north", before(noon, time.Hour), 6)
	f.counter("south", before(noon, time.Hour), 2)
	f.counter("north", before(noon.AddDate(0, 0, -7), time.Hour), 4)
	f.counter("closed", before(noon.AddDate(0, 0, -7), time.Hour), 1)
	o := f.live(t, noon)
	ask(t, o, `query_metrics {"metric":"orders","by":"store","from":"now-30m","compare":"1w"}`).is(tool.OK).says(
		"baseline 2026-03-02 11:30 to 12:00 UTC", "8/s over the window, against 5/s in the baseline (+60%); about 14400 in total",
		"| north | 6/s | 4/s | +50% | 10800 | 75% |", "| south | 2/s | 0/s | from 0 |", "| closed | 0/s | 1/s | -100% |", "gone")
	ask(t, o, `query_metrics {"metric":"orders_total","share_of":"store=south","from":"now-30m"}`).says("25% over the window")
	ask(t, o, `query_metrics {"query":"sum by (store) (rate(orders_total[$__rate_interval]))","from":"now-30m"}`).says("8/s over the window", "| north | 6/s")
	ask(t, o, `query_metrics {"query":"sum(orders_total)"}`).says("only counts up")
	// A baseline without data is not a rise from zero.
	ask(t, o, `query_metrics {"metric":"orders","compare":"1d"}`).says("Not checked: the comparison with 2026-03-08").omits("from 0")
}

func TestAnExpressionThatSpansTheWindowIsReadAtItsEnd(t *testing.T) {
	f := newFixture()
	f.counter("north", before(noon, time.Hour), 1)
	f.counter("south", before(noon, 10*time.Minute), 3)
	ask(t, f.live(t, noon), `query_metrics {"query":"sum by (store) (increase(orders_total[$__range]))","from":"now-10m"}`).
		says("2400 over the window, against 600 in the baseline", "| south | 1800 | 0 | from 0 | 75%").omits("peak")
}

func TestThePastIsNotCalledLatest(t *testing.T) {
	f := newFixture()
	f.counter("north", before(noon, time.Hour), 1)
	o := f.live(t, noon)
	ask(t, o, `query_metrics {"metric":"orders"}`).says("latest 1/s")
	ask(t, o, `query_metrics {"metric":"orders","to":"now-10m"}`).says("at the end 1/s").omits("latest")
}

func TestFiveThousandSeries(t *testing.T) {
	f := newFixture()
	for i := range 5000 {
		f.counter(fmt.Sprint("store-", i+1), before(noon, 4*time.Minute), float64(i+1))
	}
	o := f.live(t, noon)
	for _, what := range []string{`"metric":"orders_total","by":"store"`, `"query":"rate(orders_total[2m])"`} {
		ask(t, o, `query_metrics {"from":"now-2m",`+what+`}`).is(tool.Truncated).
			says("all 5000 series together: 12502500/s", "store-5000 | 5000/s", "4988 of 5000 rows left out", "aggregate")
	}
}

func TestClassicAndNativeHistogramsCountAlike(t *testing.T) {
	o := simulated(t, "copy-surge").options
	ask(t, o, `discover {"signal":"metrics","service":"search"}`).says("rpc_server_duration_milliseconds")
	ask(t, o, `query_metrics {"query":"sum(rpc_server_duration_milliseconds_count)","service":"search"}`).is(tool.Empty) // it is native there
	for _, stat := range []string{"p95", "avg", "rate"} {
		ask(t, o, `query_metrics {"metric":"rpc_server_duration_milliseconds","stat":"`+stat+`",`+surge+`}`).says("| media | ", "| search | ")
	}
}

func TestStatesAreNotAddedUp(t *testing.T) {
	ask(t, simulated(t, "copy-surge").options, `query_metrics {"metric":"db_client_connection_count","service":"media"}`).
		says("| media used | ", "| media idle | ").omits("together")
}

func TestAPodsTotalIsNotAddedToItsContainers(t *testing.T) {
	for _, cgroups := range []map[string]float64{{"app": 2, "sidecar": 1, "": 3}, {"": 3}} {
		f := newFixture()
		for container, cores := range cgroups {
			f.count("container_cpu_usage_seconds", "container", container, before(noon, time.Hour), cores)
		}
		ask(t, f.live(t, noon), `query_metrics {"metric":"container_cpu_usage_seconds_total"}`).says("latest 3 ")
	}
}

func TestBreakDownSharesAddUp(t *testing.T) {
	f := newFixture()
	f.counter("north", before(noon, time.Hour), 6)
	f.counter("south", before(noon, time.Hour), 2)
	f.counter("north", before(noon.AddDate(0, 0, -1), time.Hour), 5)
	f.counter("south", before(noon.AddDate(0, 0, -1), time.Hour), 11)
	o := f.live(t, noon)
	ask(t, o, `break_down {"metric":"orders","from":"now-30m","compare":"1d"}`).
		says("from 16/s to 8/s (-50%)", "| store=south | 11/s | 2/s | 112% | 68.8%", "| store=north | 5/s | 6/s | -12.5% | 31.2%")
	ask(t, o, `break_down {"metric":"orders","from":"now-20m"}`).says("little change").omits("share of change")
}

func TestBreakDownFindsTheServiceAndThenTheOperation(t *testing.T) {
	ask(t, simulated(t, "copy-surge").options, `break_down {"metric":"rpc_server_duration_milliseconds","share_of":"rpc_grpc_status_code!=0",`+surge+`}`).
		says("service=media has", "Within media", "rpc_method=CopyMedia has", "No value stands out for k8s_pod_name, k8s_node_name")
}

func TestBreakDownDoesNotBlameTheNodesOfAFailingService(t *testing.T) {
	ask(t, simulated(t, "copy-surge").options, `break_down {"count":"error_logs",`+surge+`}`).says("service=media has").omits("node.name=").omits("zone=")
}

func TestBreakDownShowsADeploy(t *testing.T) {
	s := simulated(t, "bad-deploy")
	ask(t, s.options, fmt.Sprintf(`break_down {"count":"error_logs","service":%q,"from":"%d","to":"%d"}`,
		s.truth.Culprits[0].Name, s.truth.Window.From.Unix(), s.truth.Window.To.Unix())).says("Of the change, service.version=")
}
