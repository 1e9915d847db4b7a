package metric

import (
	"slices"
	"testing"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/telemetry"
)

func TestLookupKnowsStockExportersAndTheirTraps(t *testing.T) {
	for name, want := range map[string]Role{
		"redis_up":                                   Up,
		"http.server.request.duration":               Latency,
		"node_cpu_seconds_total":                     CPU,
		"node_memory_HugePages_Total":                Detail,
		"haproxy_backend_max_sessions":               Ignore,
		"haproxy_server_check_failures_total":        Detail,
		"haproxy_backend_queue_time_average_seconds": Detail,
		"python_gc_objects_collected_total":          Detail,
		"container_memory_failures_total":            Detail,
		"pg_locks_count":                             Lock,
		"process_start_time_seconds":                 StartTime,
		"kube_deployment_spec_replicas":              Replicas,
	} {
		if got := (Table{}).Lookup(name); got.Role != want || got.Guessed {
			t.Errorf("%s: role %q, guessed %v; want %q from the table", name, got.Role, got.Guessed, want)
		}
	}
}

func TestWhatMovesOnAHealthySystemIsNoSignOfTrouble(t *testing.T) {
	for _, name := range []string{
		"http_server_requests_active_seconds", "messaging_receive_duration_seconds", "signalr_server_connection_duration_seconds",
		"system_cpu_frequency_hertz", "k8s_container_ready", "k8s_daemonset_node_ready", "k8s_pod_phase",
		"process_runtime_dotnet_exceptions_count_total", "aspnetcore_memory_pool_rented_bytes_total", "nodejs_active_handles_total",
		"executor_queue_remaining_tasks", "jdbc_connections_idle", "slo_error_budget_remaining",
		"node_ipvs_backend_connections_inactive", "node_memory_numa_MemFree", "node_watchdog_timeleft_seconds",
		"container_memory_usage_bytes", "container_memory_pgscan_total", "container_memory_file_dirty_bytes",
		"envoy_cluster_membership_healthy", "redis_latency_spike_last", "redis_master_last_io_seconds_ago",
		"kafka_consumer_fetch_manager_fetch_latency_avg", "kafka_consumer_io_wait_time_ns_avg",
		"varnish_backend_up", "varnish_main_n_expired", "etcd_debugging_mvcc_compact_revision", "etcd_server_is_leader",
	} {
		if got := (Table{}).Lookup(name).Role; got != Detail && got != Ignore {
			t.Errorf("%s has the role %q", name, got)
		}
	}
}

func TestSignsOfAnOutageHaveTheirRoles(t *testing.T) {
	for name, want := range map[string]Role{
		"k8s_deployment_available":                              Up,
		"k8s_node_condition_status":                             Up,
		"mysql_slave_status_replica_io_running":                 Up,
		"etcd_server_has_leader":                                Up,
		"etcd_mvcc_db_total_size_in_bytes":                      Disk,
		"caddy_http_request_errors_total":                       Errors,
		"redis_cluster_state":                                   Up,
		"node_filesystem_readonly":                              Errors,
		"kube_pod_status_reason":                                Errors,
		"haproxy_server_status":                                 Errors,
		"envoy_cluster_outlier_detection_ejections_active":      Errors,
		"mysql_global_status_wsrep_ready":                       Errors,
		"kafka_server_replicamanager_underminisrpartitioncount": Errors,
		"rabbitmq_unreachable_cluster_peers_count":              Errors,
		"log4j2_events_total":                                   Errors,
		"node_pressure_memory_stalled_seconds_total":            Saturation,
		"mysql_slave_status_seconds_behind_source":              Saturation,
		"rabbitmq_alarms_file_descriptor_limit":                 Saturation,
		"rabbitmq_detailed_queue_messages_ready":                Saturation,
		"jvm_gc_overhead":                                       Saturation,
		"k8s_container_restart_count":                           Restarts,
		"jvm_memory_usage_after_gc":                             Memory,
		"system_network_packet_dropped_total":                   Network,
		"rabbitmq_disk_space_available_bytes":                   Disk,
	} {
		if got := (Table{}).Lookup(name); got.Role != want || got.Guessed {
			t.Errorf("%s: role %q, guessed %v; want %q from the table", name, got.Role, got.Guessed, want)
		}
	}
}

func TestGaugesAmongCountersAreNotRated(t *testing.T) {
	for _, name := range []string{"node_netstat_Tcp_CurrEstab", "redis_total_blocking_keys", "envoy_cluster_health_check_healthy"} {
		if (Table{}).Lookup(name).Counter {
			t.Errorf("%s is taken for a counter", name)
		}
	}
}

func TestARoleLeavesOutTheSeriesThatAreNormallyHigh(t *testing.T) {
	for _, c := range []struct {
		name   string
		labels telemetry.Labels
		want   bool
	}{
		{"system_filesystem_utilization_ratio", telemetry.Labels{"mode": "rw"}, true},
		{"system_filesystem_utilization_ratio", telemetry.Labels{"mode": "ro"}, false},
		{"system_filesystem_utilization_ratio", telemetry.Labels{"system_filesystem_state": "free"}, false},
		{"system_memory_utilization_ratio", telemetry.Labels{"system_memory_state": "free"}, false},
		{"pg_stat_activity_max_tx_duration", telemetry.Labels{"state": "active"}, true},
		{"pg_stat_activity_max_tx_duration", telemetry.Labels{"state": "active", "backend_type": "client backend"}, true},
		{"pg_stat_activity_max_tx_duration", telemetry.Labels{"state": "active", "backend_type": "autovacuum worker"}, false},
		{"redis_errors_total", telemetry.Labels{"err": "OOM"}, true},
		{"redis_errors_total", telemetry.Labels{"err": "MOVED"}, false},
		{"kafka_network_requestmetrics_errors_total", telemetry.Labels{"error": "NONE"}, false},
		{"haproxy_server_status", telemetry.Labels{"state": "MAINT"}, false},
	} {
		got := true
		for _, m := range (Table{}).Lookup(c.name).Where {
			matcher, err := promexpr.Compile(m)
			if err != nil {
				t.Fatal(err)
			}
			got = got && matcher.Matches(c.labels[m.Field])
		}
		if got != c.want {
			t.Errorf("%s%v is read: %v, want %v", c.name, c.labels, got, c.want)
		}
	}
}

func TestLookupGuessesFromWholeWords(t *testing.T) {
	for name, want := range map[string]Role{
		"page_load_seconds":     Latency,
		"orders_failed_total":   Errors,
		"CPUUtilization":        CPU,
		"upload_bytes":          Unknown,
		"terrain_tiles":         Unknown,
		"shop_build_info":       Version,
		"worker_ready":          Up,
		"nodes_not_ready":       Errors,
		"broker_messages_ready": Saturation,
		"cache_warm_up":         Unknown,
		"http_keep_alive":       Unknown,
	} {
		if got := (Table{}).Lookup(name); got.Role != want {
			t.Errorf("%s: role %q, want %q", name, got.Role, want)
		}
	}
}

func TestAUsersRuleStandsAboveTheTable(t *testing.T) {
	table := NewTable([]Rule{{Match: "batch_*", Role: Ignore}, {Match: "node_cpu_seconds", Role: Detail}, {Match: "yield", Role: Errors, FallIsBad: true}})
	if got := table.Lookup("batch_errors_total"); got.Role != Ignore {
		t.Errorf("an ignored metric has the role %q", got.Role)
	}
	if got := table.Lookup("node_cpu_seconds_total"); got.Role != Detail || got.Limit != nil {
		t.Errorf("a metric with a new role = %+v, want a detail without a limit", got)
	}
	if got := table.Lookup("yield"); got.Role != Errors || !got.Inverse {
		t.Errorf("yield = %+v", got)
	}
	if err := (Rule{Match: "x", Role: "bad"}).Validate(); err == nil {
		t.Error("an unknown role was accepted")
	}
}

func TestFamiliesFoldTheSeriesOfADistribution(t *testing.T) {
	var listed []telemetry.Metric
	for _, name := range []string{"a_bucket", "a_count", "a_sum", "b_count", "b_sum", "c_total", "locks_count"} {
		listed = append(listed, telemetry.Metric{Name: name})
	}
	listed = append(listed, telemetry.Metric{Name: "n", Type: telemetry.Histogram})
	want := []Family{{"a", Classic}, {"b", Summary}, {"c_total", Counter}, {"locks_count", Gauge}, {"n", Native}}
	if got := Families(listed); !slices.Equal(got, want) {
		t.Errorf("Families = %v, want %v", got, want)
	}
}

func TestFailedCountsOnlyTheServersFailures(t *testing.T) {
	for _, c := range []struct {
		labels telemetry.Labels
		want   bool
	}{
		{telemetry.Labels{"code": "503"}, true},
		{telemetry.Labels{"code": "5xx"}, true},
		{telemetry.Labels{"http_response_status_code": "404", "error_type": "404"}, false},
		{telemetry.Labels{"rpc_grpc_status_code": "5"}, false},
		{telemetry.Labels{"rpc_grpc_status_code": "14"}, true},
		{telemetry.Labels{"grpc_code": "Unknown"}, true},
		{telemetry.Labels{"grpc_code": "NotFound"}, false},
		{telemetry.Labels{"status": "unknown"}, false},
		{telemetry.Labels{"error_type": "none"}, false},
		{telemetry.Labels{"error_type": "java.net.ConnectException"}, true},
		{telemetry.Labels{"status": "IO_ERROR"}, true},
		{telemetry.Labels{"status": "CLIENT_ERROR", "outcome": "UNKNOWN"}, true},
		{telemetry.Labels{"status": "404", "outcome": "CLIENT_ERROR"}, false},
	} {
		if got := Failed(c.labels); got != c.want {
			t.Errorf("Failed(%v) = %v", c.labels, got)
		}
	}
}
