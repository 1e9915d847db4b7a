# What the metrics of stock exporters mean, from each one's documentation.
#
# A section covers the names that begin with its prefix. Each match is a regular
# expression for the rest of a family's name; the first counts, and its other keys
# are those of metric.Meaning. "rest" is the role of the names that none matches.
# Without it they are left to later sections, and then to guessing, so give it
# only where no application would choose the same prefix.

# Prometheus itself, and what any exporter says about its own work.
- prefix: ""
  metrics:
    - {match: up|probe_success, role: up}
    - {match: probe_duration_seconds, role: latency}
    - {match: target_info, role: version}
    - {match: 'ALERTS.*|(scrape|promhttp|probe|otel_scope)_.*|.*_(exporter|scrape_collector)_.*|.*_target_scrape_.*|.*_created', role: ignore}
- prefix: ""
  technology: monitoring
  metrics:
    - {match: (prometheus|alertmanager|otelcol|net_conntrack)_.*, role: detail}

# OpenTelemetry's semantic conventions, as Prometheus spells them.
- prefix: http_
  metrics:
    - {match: '(server|client)_(request|response)_(body_)?size.*|client_(connection_duration|open_connections|active_requests).*|(request|response)_size_bytes', role: detail}
    - {match: 'server_(request_)?duration(_milliseconds|_seconds)?|server_requests_seconds', role: latency}
    - {match: 'client_(request_)?duration(_milliseconds|_seconds)?|client_requests_seconds', role: latency, outbound: true}
    - {match: (server|client)_requests_active_seconds.*, role: ignore, trap: "requests in flight, typed as if they were counted"}
    - {match: (server|client)_requests_seconds_max, role: detail, trap: a maximum that decays over minutes}
    - {match: server_active_requests, role: saturation}
- prefix: rpc_
  metrics:
    - {match: .*_(size.*|per_rpc.*), role: detail}
    - {match: 'server_(call_)?duration.*', role: latency}
    - {match: 'client_(call_)?duration.*', role: latency, outbound: true}
- prefix: grpc_
  metrics:
    - {match: (server|client)_(started|msg_received|msg_sent)_total, role: detail}
    - {match: server_handling_seconds, role: latency}
    - {match: client_handling_seconds, role: latency, outbound: true}
- prefix: db_client_
  metrics:
    - {match: operation_duration.*, role: latency, outbound: true}
    - match: connections?_(count|usage)
      role: connection_pool
      where: [{field: state, op: "!=", value: idle}, {field: db_client_connection_state, op: "!=", value: idle}]
      limit: {metrics: [db_client_connection_max, db_client_connections_max], per: [pool_name, db_client_connection_pool_name]}
    - {match: 'connections?_(pending_requests|timeouts.*|wait_time.*)', role: connection_pool}
    - {match: 'connections?_max', role: setting}
    - {match: 'connections?_(idle_.*|create_time.*|use_time.*)|response_returned_rows.*', role: detail}
- prefix: messaging_
  metrics:
    - {match: receive_duration.*, role: detail, trap: &poll a poll takes longest when there is nothing to read}
    - {match: client_operation_duration.*, role: latency, outbound: true, where: [{field: messaging_operation_type, op: "!=", value: receive}]}
- prefix: traces_
  metrics:
    - {match: service_graph_request_total, role: traffic, outbound: true, caller: [client], callee: [server]}
    - {match: service_graph_request_failed_total, role: errors, outbound: true, caller: [client], callee: [server]}
    - {match: service_graph_request_client_seconds, role: latency, outbound: true, caller: [client], callee: [server]}
    - {match: service_graph_.*|spanmetrics_size_total, role: ignore}
- prefix: system_
  owner: host
  metrics:
    - {match: cpu_time_seconds_total, role: cpu, inverse: true, where: &idle_state [{field: state, op: "=~", value: idle|}, {field: cpu_mode, op: "=~", value: idle|}], limit: {soft: true}}
    - {match: cpu_utilization_ratio, role: cpu, inverse: true, where: *idle_state, limit: {soft: true}}
    - {match: memory_utilization_ratio, role: memory, where: &used [{field: state, op: "=~", value: used|}, {field: system_memory_state, op: "=~", value: used|}], limit: {}}
    - {match: memory_usage_bytes, role: memory, where: *used}
    - {match: (linux_memory|memory_linux)_available_bytes, role: memory, inverse: true}
    - match: filesystem_usage_bytes
      role: disk
      inverse: true
      where: [{field: mode, op: "!=", value: ro}, {field: state, op: "=~", value: free|}, {field: system_filesystem_state, op: "=~", value: free|}]
    - match: filesystem_utilization_ratio
      role: disk
      where: [{field: mode, op: "!=", value: ro}, {field: system_filesystem_mode, op: "!=", value: ro}, {field: state, op: "=~", value: used|}, {field: system_filesystem_state, op: "=~", value: used|}]
      limit: {}
    - {match: disk_io_time_seconds_total, role: disk, unit: ratio, limit: {soft: true}}
    - {match: network_(packet_dropped|dropped|errors).*, role: network}
    - {match: 'cpu_(load_average_.*|count|logical_count|physical_count|frequency.*)|(linux_memory|memory_linux|paging|filesystem_inodes)_.*|network_connection(s|_count)|process(es)?_count|load_average_1m|(disk|filesystem|paging|network|processes)_.*_(total|bytes)', role: detail}
- prefix: k8s_
  metrics:
    - {match: node_cpu_(usage|utilization.*), role: cpu, owner: host}
    - {match: node_memory_working_set_bytes, role: memory, owner: host}
    - {match: node_condition_ready, role: up, owner: host}
    - {match: node_condition_status, role: up, owner: host, where: [{field: k8s_node_condition_type, op: "=", value: Ready}, {field: k8s_node_condition_status, op: "=", value: "true"}]}
    - {match: node_.*, role: detail, owner: host}
    - {match: container_restart(s|_count), role: restarts, counter: true, owner: workload}
    - {match: deployment_(available|available_pods|pod_available)|statefulset_(ready_pods|pod_ready), role: up, owner: workload}
    - {match: (deployment|statefulset)_(desired|desired_pods|pod_desired), role: replicas, owner: workload}
    - {match: 'container_(ready|status_.*)|pod_(phase|status_.*)|(hpa|job|cronjob|daemonset|replicaset|replication_?controller|statefulset|resource_?quota|namespace)_.*', role: ignore}
    - {match: pod_memory_usage_bytes, role: detail, trap: &cache includes the page cache}

# Runtimes.
- prefix: process_
  runtime: true
  metrics:
    - {match: start_time_seconds, role: start_time}
    - {match: cpu_(seconds_total|time_seconds_total), role: cpu}
    - {match: resident_memory_bytes|memory_usage_bytes|working_set_bytes, role: memory}
    - {match: open_fds, role: saturation, limit: {metrics: [process_max_fds]}}
    - {match: files_open_files, role: saturation, limit: {metrics: [process_files_max_files]}}
    - {match: max_fds|files_max_files|virtual_memory_max_bytes|uptime_seconds, role: ignore}
    - {match: .*virtual.*|cpu_(user|system)_seconds_total|(heap|private_memory)_bytes|network_.*|runtime_.*_(gc|mem|cgo|jit|buffer|classes|exceptions)_.*|runtime_jvm_(memory|system)_.*|(context_switches|paging|signals).*, role: detail}
- prefix: go_
  runtime: true
  rest: detail
  metrics:
    - {match: goroutines|goroutine_count, role: saturation}
    - {match: memory_used_bytes, role: memory}
    - {match: sql_(in_use_connections|stats_connections_in_use), role: connection_pool, limit: {metrics: [go_sql_max_open_connections, go_sql_stats_connections_max_open], per: [db_name]}}
    - {match: sql_(wait_count_total|stats_connections_waited_for_total), role: connection_pool}
    - {match: info|memstats_last_gc_time_seconds, role: ignore}
    - {match: gc_.*, role: detail, trap: "the collector's housekeeping, which rises with any load"}
- prefix: jvm_
  runtime: true
  rest: detail
  metrics:
    - {match: memory_used_after_last_gc_bytes|gc_live_data_size_bytes, role: memory}
    - {match: 'memory_usage_after_gc(_percent)?', role: memory, unit: ratio, limit: {soft: true}}
    - {match: file_descriptor_count, role: saturation, limit: {metrics: [jvm_file_descriptor_limit]}}
    - {match: memory_(used_bytes|bytes_used), role: detail, trap: a sawtooth that includes garbage}
    - {match: cpu_(time_seconds_total|recent_utilization_ratio), role: cpu}
    - {match: 'gc_overhead(_percent)?', role: saturation, unit: ratio, limit: {}}
    - {match: 'threads_deadlocked(_monitor)?', role: lock}
    - {match: threads_(live_threads|current)|thread_count, role: saturation}
    - {match: threads_peak.*, role: ignore, trap: a lifetime maximum}
    - {match: info|runtime_info, role: ignore}
- prefix: hikaricp_connections
  rest: detail
  metrics:
    - {match: _active, role: connection_pool, limit: {metrics: [hikaricp_connections_max], per: [pool]}}
    - {match: _pending|_timeout_total, role: connection_pool}
- prefix: tomcat_
  rest: detail
  metrics:
    - {match: threads_busy_threads, role: saturation, limit: {metrics: [tomcat_threads_config_max_threads], per: [name]}}
- prefix: "" # Micrometer's thread pools and loggers
  metrics:
    - {match: executor_(completed_tasks_total|pool_(core|max|size)_threads|idle_seconds.*), role: detail}
    - {match: (logback|log4j2)_events_total, role: errors, where: [{field: level, op: "=~", value: error|fatal}]}
- prefix: python_
  runtime: true
  metrics:
    - {match: info, role: ignore}
    - {match: gc_.*, role: detail, trap: "the collector's housekeeping, which rises with any load"}
- prefix: cpython_
  runtime: true
  rest: detail
- prefix: nodejs_
  runtime: true
  rest: detail
  metrics:
    - {match: eventloop_(lag_p99_seconds|delay_p99_seconds), role: saturation, tail: true}
    - {match: eventloop_utilization_ratio, role: cpu, limit: {soft: true}}
    - {match: eventloop_(lag|delay)_(max|min)_seconds, role: ignore, trap: an extreme since the last reset}
    - {match: version_info|active_.*_total, role: ignore}
- prefix: v8js_
  runtime: true
  rest: detail
- prefix: dotnet_
  runtime: true
  rest: detail
  metrics:
    - {match: process_cpu_time_seconds_total, role: cpu}
    - {match: process_memory_working_set_bytes, role: memory}
    - {match: 'thread_?pool_queue_length.*', role: saturation}
    - {match: exceptions_total, role: detail, trap: counts exceptions that were caught too}
    - {match: build_info, role: ignore}
- prefix: aspnetcore_
  metrics:
    - {match: (memory_pool|routing|authentication|authorization|identity)_.*|rate_limiting_(active_.*|request_lease_.*|requests_total), role: detail}
- prefix: kestrel_
  rest: detail
  metrics:
    - {match: queued_(connections|requests), role: saturation}
    - {match: rejected_connections_total, role: errors}

# Machines and clusters.
- prefix: node_
  owner: host
  technology: node
  metrics:
    - {match: cpu_seconds_total, role: cpu, inverse: true, where: [{field: mode, op: "=", value: idle}], limit: {soft: true}}
    - {match: memory_MemAvailable_bytes, role: memory, inverse: true, limit: {metrics: [node_memory_MemTotal_bytes]}}
    - match: filesystem_avail_bytes
      role: disk
      inverse: true
      where: &real_disks [{field: fstype, op: "!~", value: tmpfs|ramfs|squashfs|erofs|iso9660|nsfs|fuse.*}]
      limit: {metrics: [node_filesystem_size_bytes], per: [mountpoint]}
    - {match: filesystem_files_free, role: disk, inverse: true, where: *real_disks, limit: {metrics: [node_filesystem_files], per: [mountpoint]}}
    - {match: filesystem_readonly, role: errors, where: *real_disks}
    - {match: md_degraded, role: errors, flag: true}
    - {match: pressure_memory_stalled_seconds_total, role: saturation, unit: ratio}
    - {match: disk_io_time_seconds_total, role: disk, unit: ratio, limit: {soft: true}}
    - {match: filefd_allocated, role: saturation, limit: {metrics: [node_filefd_maximum]}}
    - {match: nf_conntrack_entries, role: network, limit: {metrics: [node_nf_conntrack_entries_limit]}}
    - {match: vmstat_oom_kill, role: restarts, counter: true}
    - {match: network_(receive|transmit)_(errs|drop)_total, role: network}
    - {match: netstat_(Tcp_RetransSegs|TcpExt_ListenOverflows), role: network, counter: true}
    - {match: boot_time_seconds, role: start_time}
    - {match: load(1|5|15), role: detail, trap: a moving average}
    - {match: (time|timex|textfile|uname|os|dmi|selinux|watchdog)_.*|.*_info, role: ignore}
    - {match: netstat_Tcp_CurrEstab, role: detail}
    - {match: (netstat|vmstat)_.*, role: detail, counter: true}
    - match: 'memory_([A-Z]|numa).*|.*_total|disk_io_now|filesystem_(free_bytes|size_bytes|files|readonly|device_error|purgeable_bytes)|network_(address|carrier|device|dormant|flags|iface|mtu|name|net_dev|protocol|speed|transmit_queue|up).*|cpu_(scaling|frequency)_.*|(arp|bcache|btrfs|buddyinfo|cooling|entropy|filefd|hwmon|ipvs|ksmd|md|nf_conntrack|nfsd|nvme|power|processes|procs|qdisc|slabinfo|sockstat|softnet|sysctl|systemd|thermal|udp|wifi|xfs|zfs|zoneinfo)_.*'
      role: detail
- prefix: container_
  owner: workload
  metrics:
    - {match: cpu_(usage|time)_seconds_total, role: cpu, where: &containers [{field: container, op: "!=", value: POD}], pod_totals: true}
    - {match: cpu_cfs_throttled_periods_total, role: cpu, limit: {metrics: [container_cpu_cfs_periods_total], soft: true}}
    - match: memory_working_set_bytes
      role: memory
      where: *containers
      pod_totals: true
      limit: {metrics: [container_spec_memory_limit_bytes, kube_pod_container_resource_limits], where: [{field: resource, op: "=~", value: memory|}], soft: true}
    - {match: oom_events_total, role: restarts}
    - {match: fs_(reads|writes)_bytes_total|fs_io_time_seconds_total, role: disk, where: *containers, pod_totals: true}
    - {match: network_(receive|transmit)_(errors|packets_dropped)_total, role: network}
    - {match: sockets|threads, role: saturation}
    - {match: spec_(cpu_quota|memory_limit_bytes), role: setting}
    - {match: memory_usage_bytes, role: detail, pod_totals: true, trap: *cache}
    - {match: memory_rss, role: memory, pod_totals: true}
    - {match: memory_max_usage_bytes, role: ignore, trap: a lifetime maximum}
    - {match: memory_failures_total|memory_failcnt, role: detail, counter: true, trap: "page faults and reclaims, not failures"}
    - {match: spec_.*|last_seen|start_time_seconds|scrape_error|cpu_cfs_periods_total|threads_max|ulimits_soft|tasks_state|fs_inodes_total|network_.*_(usage|stats)_total, role: ignore}
    - {match: memory_(cache|mapped_file|swap|kernel_usage|migrate|(total|file|numa|bandwidth)_.*)|hugetlb_.*|(cpu|memory|fs|network|blkio|pressure)_.*_total|fs_(inodes_free|io_current|limit_bytes|usage_bytes)|cpu_load_average_10s|processes|file_descriptors, role: detail}
- prefix: kube_
  owner: workload
  rest: ignore
  metrics:
    - {match: pod_container_status_restarts_total, role: restarts}
    - match: pod_container_status_waiting_reason
      role: errors
      flag: true
      where: [{field: reason, op: "=~", value: CrashLoopBackOff|ImagePullBackOff|ErrImagePull|CreateContainer.*Error|InvalidImageName}]
    - {match: pod_status_unschedulable, role: errors, flag: true}
    - {match: pod_status_reason, role: errors, where: [{field: reason, op: "=~", value: Evicted|NodeLost}]}
    - {match: deployment_status_replicas_available|statefulset_status_replicas_ready, role: up}
    - {match: deployment_spec_replicas|statefulset_replicas, role: replicas}
    - {match: node_status_condition, role: up, owner: host, where: [{field: condition, op: "=", value: Ready}, {field: status, op: "=", value: "true"}]}
- prefix: kubelet_
  rest: detail
  metrics:
    - {match: volume_stats_used_bytes, role: disk, owner: workload, caller: [persistentvolumeclaim], limit: {metrics: [kubelet_volume_stats_capacity_bytes], per: [persistentvolumeclaim]}}

# Proxies. What they measure of a backend is news about that backend.
- prefix: haproxy_
  technology: haproxy
  rest: detail
  metrics:
    - {match: up, role: up}
    - {match: frontend_http_responses_total, role: traffic}
    - {match: backend_http_responses_total, role: traffic, outbound: true, callee: [proxy, backend]}
    - {match: backend_(connection|response)_errors_total, role: errors, outbound: true, callee: [proxy, backend]}
    - {match: backend_status, role: up, outbound: true, callee: [proxy], where: [{field: state, op: "=~", value: UP|}]}
    - {match: backend_up, role: up, outbound: true, callee: [backend]}
    - {match: server_status, role: errors, flag: true, outbound: true, callee: [proxy], where: [{field: state, op: "=", value: DOWN}]}
    - {match: backend_current_queue, role: saturation, outbound: true, callee: [proxy, backend]}
    - {match: frontend_current_sessions, role: saturation, limit: {metrics: [haproxy_frontend_limit_sessions], per: [proxy, frontend]}}
    - {match: process_current_connections, role: saturation, limit: {metrics: [haproxy_process_max_connections]}}
    - {match: process_start_time_seconds, role: start_time}
    - {match: process_build_info, role: version}
    - {match: .*_average_seconds, role: detail, trap: "an average of the last 1,024 connections, which outlasts a fault"}
    - {match: process_max_(connections|fds|memory_bytes|pipes|sockets|ssl_connections), role: ignore}
    - {match: .*_max_.*|.*_rate_max, role: ignore, trap: a lifetime maximum}
    - {match: .*_check_.*, role: detail, trap: "counts health checks, not requests"}
    - {match: .*_limit_.*|.*_last_session_seconds|process_uptime_seconds, role: ignore}
- prefix: nginx_ingress_controller_
  technology: nginx
  rest: detail
  metrics:
    - {match: requests, role: traffic, counter: true, outbound: true, caller: [controller_class], callee: [exported_service, service]}
    - {match: response_duration_seconds, role: latency, outbound: true, caller: [controller_class], callee: [exported_service, service]}
    - {match: config_last_reload_successful, role: errors, inverse: true}
- prefix: nginx_
  technology: nginx
  metrics:
    - {match: up, role: up}
    - {match: http_requests_total, role: traffic}
    - {match: connections_writing, role: saturation}
    - {match: connections_(accepted|handled), role: detail, counter: true}
    - {match: connections_(active|reading|waiting), role: detail}
- prefix: caddy_
  technology: caddy
  rest: detail
  metrics:
    - {match: http_request_duration_seconds, role: latency}
    - {match: http_request_errors_total, role: errors}
    - {match: http_requests_in_flight, role: saturation}
    - {match: reverse_proxy_upstreams_healthy, role: up, outbound: true, callee: [upstream]}
    - {match: config_last_reload_successful, role: errors, inverse: true}
- prefix: varnish_
  technology: varnish
  rest: detail
  metrics:
    - {match: up, role: up}
    # The exporter goes on reading the counters that a killed Varnish left behind.
    - {match: main_uptime, role: up, counter: true}
    - {match: main_client_req, role: traffic, counter: true}
    - {match: backend_req, role: traffic, counter: true, outbound: true, callee: [backend]}
    - {match: backend_(fail|unhealthy|busy), role: errors, counter: true, outbound: true, callee: [backend]}
    - {match: main_fetch, role: errors, counter: true, outbound: true, where: [{field: type, op: "=~", value: failed|no_thread}]}
    - {match: main_sessions, role: errors, counter: true, where: [{field: type, op: "=~", value: dropped|fail}]}
    - {match: main_(req_dropped|client_resp_500|threads_failed|vcl_fail), role: errors, counter: true}
    - {match: main_thread_queue_len, role: saturation}
    - {match: mgt_child_(died|panic), role: restarts, counter: true}
    - {match: version, role: version}
    - {match: backend_(up|happy), role: detail, trap: is 0 for a backend that has no probe}
    - {match: mgt_uptime, role: ignore}
- prefix: envoy_
  technology: envoy
  rest: detail
  metrics:
    - {match: server_live, role: up}
    - {match: http_downstream_rq_xx, role: traffic, counter: true, where: [{field: envoy_http_conn_manager_prefix, op: "!=", value: admin}]}
    - {match: cluster_upstream_rq_xx, role: traffic, counter: true, outbound: true, callee: &cluster [envoy_cluster_name, cluster_name]}
    - {match: cluster_upstream_rq_time, role: latency, unit: seconds, scale: 0.001, outbound: true, callee: *cluster}
    - {match: cluster_upstream_(rq_timeout|rq_per_try_timeout|cx_connect_fail|cx_none_healthy), role: errors, counter: true, outbound: true, callee: *cluster}
    - {match: cluster_upstream_(rq_pending_overflow|cx_overflow|cx_pool_overflow), role: connection_pool, counter: true}
    - {match: cluster_outlier_detection_ejections_active, role: errors, outbound: true, callee: *cluster}
    - {match: cluster_upstream_rq_pending_active, role: saturation, outbound: true, callee: *cluster}
    - {match: cluster_(membership|health_check)_healthy, role: detail, trap: "falls with any scale-in, and is 0 for a cluster that nothing uses"}
    - {match: cluster_health_check_.*, role: detail, counter: true, trap: "counts health checks, not requests"}
- prefix: istio_
  metrics:
    - {match: requests_total, role: traffic, outbound: true, caller: &source [source_workload], callee: &destination [destination_workload, destination_service_name], trap: both ends report each request}
    - {match: request_duration_milliseconds, role: latency, outbound: true, caller: *source, callee: *destination}
    - {match: (request|response)_(bytes|messages_total)|tcp_.*_total|agent_.*|build, role: detail}

# Databases and brokers.
- prefix: pg_
  technology: postgresql
  rest: detail
  metrics:
    - {match: up, role: up}
    - {match: locks_count, role: lock, where: [{field: mode, op: "=~", value: '(access)?exclusivelock'}]}
    - {match: 'stat_database_deadlocks(_total)?', role: lock, counter: true}
    - {match: stat_activity_max_tx_duration, role: lock, unit: seconds, where: [{field: state, op: "=~", value: active|idle in transaction.*}, {field: backend_type, op: "=~", value: client backend|}]}
    - {match: stat_database_numbackends, role: connection_pool, limit: {metrics: [pg_settings_max_connections]}}
    - {match: 'stat_database_xact_commit(_total)?', role: traffic, counter: true}
    - {match: stat_database_sessions_fatal|stat_archiver_failed_count, role: errors, counter: true}
    - {match: 'replication_lag(_seconds)?', role: saturation, unit: seconds}
    - {match: postmaster_start_time_seconds, role: start_time}
    - {match: static, role: version}
    - {match: settings_(max_connections|shared_buffers_bytes|work_mem_bytes|statement_timeout_seconds|default_transaction_read_only), role: setting}
    - {match: settings_.*|.*_stats_reset.*, role: ignore}
    - {match: stat_database_.*, role: detail, counter: true}
- prefix: mysql_
  technology: mysql
  metrics:
    - {match: up|slave_status_(slave|replica)_(io|sql)_running, role: up}
    # MariaDB reports 0 for these without Galera, so only a fall counts.
    - {match: global_status_wsrep_(ready|cluster_status), role: errors, inverse: true}
    - {match: global_status_threads_connected, role: connection_pool, limit: {metrics: [mysql_global_variables_max_connections]}}
    - {match: global_status_threads_running, role: saturation}
    - {match: global_status_innodb_row_lock_current_waits, role: lock}
    - {match: global_status_(innodb_row_lock_time|table_locks_waited), role: lock, counter: true}
    - {match: global_status_questions, role: traffic, counter: true}
    - {match: global_status_slow_queries, role: saturation, counter: true}
    - {match: global_status_(connection_errors_total|aborted_connects), role: errors, counter: true}
    - {match: slave_status_seconds_behind_(master|source), role: saturation, unit: seconds}
    - {match: global_status_(max_used_connections|innodb_row_lock_time_max), role: ignore, trap: a lifetime maximum}
    - {match: global_variables_(max_connections|read_only|innodb_buffer_pool_size), role: setting}
    - {match: version_info, role: version}
    - {match: global_variables_.*|global_status_uptime.*, role: ignore}
    - {match: (global_status|slave_status|info_schema|perf_schema|binlog|transaction)_.*, role: detail}
- prefix: redis_
  technology: redis
  metrics:
    - {match: up|master_link_up|cluster_state|sentinel_master_status, role: up}
    - {match: memory_used_bytes, role: memory, limit: {metrics: [redis_memory_max_bytes], soft: true}}
    - {match: connected_clients, role: connection_pool, limit: {metrics: [redis_config_maxclients, redis_max_clients]}}
    - {match: rejected_connections_total, role: connection_pool}
    - {match: commands_processed_total, role: traffic}
    - {match: commands_(failed|rejected)_calls_total, role: errors}
    - {match: errors_total, role: errors, where: [{field: err, op: "=~", value: OOM|MISCONF|READONLY|LOADING|BUSY|CLUSTERDOWN|MASTERDOWN|NOREPLICAS}]}
    - {match: stream_group_(lag|messages_pending), role: saturation, backlog: true}
    - {match: (rdb_last_bgsave|aof_last_write)_status, role: errors, inverse: true}
    - {match: cpu_(user|sys)_seconds_total, role: cpu}
    - {match: commands_duration_seconds_total, role: saturation, unit: ratio}
    - {match: evicted_keys_total, role: memory}
    - {match: start_time_seconds, role: start_time}
    - {match: config_(maxclients|maxmemory), role: setting}
    - {match: memory_used_peak_bytes, role: ignore, trap: a lifetime maximum}
    - {match: latency_percentiles_usec, role: detail, trap: "percentiles since the server started"}
    - {match: .*_(offset|id|timestamp_seconds|info)|uptime_in_seconds|latency_spike_last|config_.*|memory_max_bytes, role: ignore}
    - {match: total_(error_replies|.*_processed)|unexpected_error_replies|io_threaded_.*|(defrag|replica)_.*, role: detail, counter: true}
    - match: (acl|active_(defrag|time)|allocator|aof|blocked|client_(recent|biggest|longest)|clients|cluster|commandlog|commands|connected|connections|cpu|db|dump|eventloop|expire|expired|instantaneous|io_threads|keyspace|last|latency_spike|latest|lazyfree|loading|master|mem|memory|migrate|module|net|number_of|pubsub|rdb|repl|replication|reply_buffer|sentinel|slave|slowlog|stream|total|tracking)_.*
      role: detail
- prefix: etcd_ # Kubernetes' API server uses this prefix too, for its calls.
  metrics:
    - {match: server_has_leader, role: up}
    - {match: server_(proposals_failed|heartbeat_send_failures|read_indexes_failed|leader_changes_seen)_total|network_peer_(sent|received)_failures_total, role: errors}
    - {match: server_(proposals_pending|slow_apply_total), role: saturation}
    - {match: mvcc_db_total_size_in_bytes, role: disk, limit: {metrics: [etcd_server_quota_backend_bytes]}}
    - {match: disk_(wal_fsync|backend_commit)_duration_seconds, role: disk}
    - {match: network_peer_round_trip_time_seconds, role: network}
    - {match: server_version, role: version}
    - {match: server_(id|go_version|quota_backend_bytes)|cluster_version, role: ignore}
    - {match: (server|debugging|disk|mvcc|network|snap|grpc_proxy)_.*, role: detail}
    - {match: request_duration_seconds, role: latency, outbound: true}
- prefix: kafka_
  technology: kafka
  metrics:
    - {match: brokers, role: up}
    - {match: 'consumergroup_lag(_sum)?', role: saturation, caller: [consumergroup]}
    - {match: topic_partition_under_replicated_partition|server_replicamanager_(underreplicatedpartitions|underminisrpartitioncount|offlinereplicacount)|controller_kafkacontroller_offlinepartitionscount, role: errors, flag: true}
    - {match: topic_partition_current_offset, role: traffic, counter: true}
    - {match: 'consumer_fetch_manager_records_lag(_max)?', role: saturation}
    - {match: consumer_fetch_manager_fetch_latency_.*|(consumer|producer)_io_wait.*, role: detail, trap: *poll}
    - {match: network_requestmetrics_errors_total, role: errors, where: [{field: error, op: "!=", value: NONE}]}
    - {match: (server|network|controller|cluster|log)_.*|consumer_(fetch_manager|coordinator|node)_.*|(consumer|producer)_(io|select|connection_(close|count|creation)|last_poll|poll_idle|time_between|metadata).*, role: detail}
    - {match: (topic|consumergroup|broker)_.*, role: ignore}
- prefix: rabbitmq_
  technology: rabbitmq
  metrics:
    - {match: up|running, role: up}
    - {match: '(detailed_)?queue_messages_(ready|unacked|unacknowledged)', role: saturation, backlog: true}
    - {match: process_resident_memory_bytes, role: memory, limit: {metrics: [rabbitmq_resident_memory_limit_bytes]}}
    - {match: process_open_fds, role: saturation, limit: {metrics: [rabbitmq_process_max_fds]}}
    - {match: alarms_memory_used_watermark, role: memory, limit: {}}
    - {match: alarms_free_disk_space_watermark, role: disk, limit: {}}
    - {match: alarms_file_descriptor_limit, role: saturation, limit: {}}
    - {match: disk_space_available_bytes, role: disk, inverse: true}
    - {match: unreachable_cluster_peers_count, role: errors, flag: true}
    - {match: global_messages_received_total, role: traffic}
    - {match: global_messages_unroutable_dropped_total, role: errors}
    - {match: 'build_info|identity_info|.*_uptime_seconds|.*_limit(_bytes)?|process_max_.*', role: ignore}
    - {match: '(queues?|channels?|connections?|consumers?|global|io|erlang|raft|msg_store|schema_db|auth|process|detailed)(_.*)?', role: detail}
- prefix: erlang_
  runtime: true
  rest: detail
