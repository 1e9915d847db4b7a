package replay

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/prompb"

	"srelens/internal/dataset/recording/prom"
	"srelens/internal/telemetry"
)

// sliceMillis is how far one series may run ahead of the others. Prometheus
// refuses a sample that is an hour behind the newest of any series.
const sliceMillis = int64(10 * time.Minute / time.Millisecond)

var remoteWriteFormat = http.Header{
	"Content-Type":                      {"application/x-protobuf"},
	"Content-Encoding":                  {"snappy"},
	"X-Prometheus-Remote-Write-Version": {"0.1.0"},
}

// flushSeries writes all series, one slice of time after another.
func (p *Pusher) flushSeries() error {
	if p.remoteWrite == nil {
		return nil
	}
	pending := p.remoteWrite.Series()
	p.remoteWrite = prom.NewConverter()
	metadata := metadataOf(pending)
	for len(pending) > 0 {
		oldest := slices.MinFunc(pending, func(a, b prom.Series) int { return cmp.Compare(a.Samples[0].T, b.Samples[0].T) })
		var numbers, histograms []prompb.TimeSeries
		for i := range pending {
			if series := takeBefore(&pending[i], oldest.Samples[0].T+sliceMillis); len(series.Histograms) > 0 {
				histograms = append(histograms, series)
			} else if len(series.Samples) > 0 {
				numbers = append(numbers, series)
			}
		}
		if err := p.write(numbers, metadata); err != nil {
			return err
		}
		// Prometheus 2 fails a whole request with 500 if native histograms are off.
		if err := p.write(histograms, nil, http.StatusInternalServerError); err != nil {
			return err
		}
		pending, metadata = slices.DeleteFunc(pending, func(s prom.Series) bool { return len(s.Samples) == 0 }), nil
	}
	return nil
}

func (p *Pusher) write(series []prompb.TimeSeries, metadata []prompb.MetricMetadata, refusals ...int) error {
	for len(series) > 0 {
		var n, size, samples int
		for ; n < len(series) && size < maxRequestBytes; n++ {
			size, samples = size+series[n].Size(), samples+len(series[n].Samples)+len(series[n].Histograms)
		}
		body, err := (&prompb.WriteRequest{Timeseries: series[:n], Metadata: metadata}).Marshal()
		if err != nil {
			return err
		}
		if err := p.endpoints[telemetry.Metrics].send(p.ctx, snappy.Encode(nil, body), samples, refusals...); err != nil {
			return err
		}
		series, metadata = series[n:], nil
	}
	return nil
}

// takeBefore moves the samples before end out of s.
func takeBefore(s *prom.Series, end int64) prompb.TimeSeries {
	taken := prompb.TimeSeries{Labels: prompb.FromLabels(s.Labels, nil)}
	for ; len(s.Samples) > 0 && s.Samples[0].T < end; s.Samples = s.Samples[1:] {
		if sample := s.Samples[0]; sample.H != nil {
			// Prometheus 2 refuses a histogram without observations that still lists buckets.
			taken.Histograms = append(taken.Histograms, prompb.FromFloatHistogram(sample.T, sample.H.Copy().Compact(0)))
		} else {
			taken.Samples = append(taken.Samples, prompb.Sample{Timestamp: sample.T, Value: sample.F})
		}
	}
	return taken
}

// metadataOf describes each family once. Mimir keeps this; Prometheus 2 does not.
func metadataOf(all []prom.Series) []prompb.MetricMetadata {
	var metadata []prompb.MetricMetadata
	seen := map[string]bool{}
	for _, s := range all {
		family := s.Metric.Name
		if s.Metric.Type == telemetry.Histogram || s.Metric.Type == telemetry.Summary {
			for _, suffix := range []string{"_bucket", "_count", "_sum"} {
				if name, ok := strings.CutSuffix(s.Metric.Name, suffix); ok {
					family = name
				}
			}
		}
		if !seen[family] {
			seen[family] = true
			metadata = append(metadata, prompb.MetricMetadata{
				MetricFamilyName: family, Type: prompb.FromMetadataType(model.MetricType(s.Metric.Type)), Help: s.Metric.Help, Unit: s.Metric.Unit,
			})
		}
	}
	return metadata
}
