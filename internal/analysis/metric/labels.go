package metric

import (
	"regexp"
	"slices"
	"strings"

	"srelens/internal/telemetry"
)

// The labels and attributes that conventions and stock exporters use, the most
// telling first. telemetry.Labels.First finds them in either spelling.
var (
	StatusLabels = []string{
		"http.response.status_code", "http.status_code", "status_code", "response_code", "code", "status", "envoy_response_code_class",
		"rpc.grpc.status_code", "rpc.response.status_code", "grpc_code", "grpc_response_status", "error.type", "outcome", "result",
	}
	PeerLabels      = []string{"peer.service", "service.peer.name"}
	HostLabels      = []string{"server.address", "net.peer.name", "network.peer.address"}
	PortLabels      = []string{"server.port", "net.peer.port", "network.peer.port"}
	SystemLabels    = []string{"db.system.name", "db.system", "messaging.system"}
	OperationLabels = []string{"http.route", "rpc.method", "grpc_method", "operation", "span_name", "handler", "route", "url_rule", "uri", "endpoint"}
	VersionLabels   = []string{"service.version", "app.kubernetes.io/version", "version"}
	NodeLabels      = []string{"k8s.node.name", "node", "nodename", "host.name"}
	ZoneLabels      = []string{"cloud.availability_zone", "topology.kubernetes.io/zone", "availability_zone", "zone"}
	PodLabels       = []string{"k8s.pod.name", "pod", "service.instance.id", "instance"}
)

var (
	failureWord = regexp.MustCompile(`(?i)^(5\d\d|5xx|(status_code_|server_|io_)?error|fail(ed|ure)?|timeout|internal|unavailable|deadline_?exceeded|resource_?exhausted|data_?loss)$`)
	// The gRPC codes that OpenTelemetry counts against the server, and RESOURCE_EXHAUSTED.
	// Of their names, failureWord has those that mean a failure in any label.
	grpcFailures = []string{"2", "4", "8", "12", "13", "14", "15", "unknown", "unimplemented"}
	grpcLabels   = []string{"rpc.grpc.status_code", "grpc_response_status", "grpc_code", "rpc.response.status_code"}
	// notFailure matches the error types of a caller's mistake, and the fillers for no error.
	notFailure = regexp.MustCompile(`(?i)^(4.*|none|null|nil|ok|success|)$`)
)

// Failed reports whether a series counts requests that the server failed.
func Failed(labels telemetry.Labels) bool {
	if !notFailure.MatchString(labels.First("error.type")) {
		return true
	}
	// Spring's clients say this of a call that got no answer. As an outcome, CLIENT_ERROR is a 4xx.
	if labels["status"] == "CLIENT_ERROR" && labels["outcome"] == "UNKNOWN" {
		return true
	}
	return slices.Contains(grpcFailures, strings.ToLower(labels.First(grpcLabels...))) ||
		labels["envoy_response_code_class"] == "5" ||
		slices.ContainsFunc(StatusLabels, func(name string) bool { return failureWord.MatchString(labels.First(name)) })
}

// Succeeded writes conditions on the given status labels that no series meets which has Failed.
func Succeeded(labels []string) (where []telemetry.Match) {
	for _, label := range labels {
		is := func(name string) bool { return label == name || label == telemetry.Underscored(name) }
		match := telemetry.Match{Field: label, Op: telemetry.NotMatches, Value: failureWord.String()}
		switch {
		case is("error.type"):
			match.Op, match.Value = telemetry.Matches, notFailure.String()
		case slices.ContainsFunc(grpcLabels, is):
			match.Value += "|" + strings.Join(grpcFailures, "|")
		case is("envoy_response_code_class"):
			match.Value += "|5"
		case is("outcome"):
			match.Value += "|UNKNOWN"
		}
		where = append(where, match)
	}
	return where
}

var refusalWord = regexp.MustCompile(`(?i)^(4\d\d|4xx|unauthenticated|permission_?denied)$`)

// Refused reports whether a series counts requests that the server turned away.
// Clients cause some all the time, but not most.
func Refused(labels telemetry.Labels) bool {
	return slices.ContainsFunc(StatusLabels, func(name string) bool { return refusalWord.MatchString(labels.First(name)) })
}
