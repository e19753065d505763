package host_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/promptcell/promptcell/host"
)

func TestTelemetryTellsOutcomesAndNoValues(t *testing.T) {
	var log strings.Builder
	reader, spans := sdkmetric.NewManualReader(), tracetest.NewSpanRecorder()
	tenant := addTenant(t, newHost(t, host.Options{
		Logger:         slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
	}), "acme", host.TenantOptions{}, files{"probe.wasm": goPlugin(t, "probe")})

	const secret = "hunter2"
	wantText(t, tenant, "echo", args{"text": secret}, secret)
	wantFailure(t, tenant, "panic", args{"text": secret}, host.ErrTrap)
	wantFailure(t, tenant, "echo", args{secret: secret}, host.ErrInvalidArgument)
	wantFailure(t, tenant, secret, nil, host.ErrUnknownPrompt)

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	var metrics, traces strings.Builder
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				fmt.Fprintln(&metrics, m.Name, point.Attributes.Encoded(attribute.DefaultEncoder()), point.Count)
			}
		case metricdata.Gauge[int64]:
			fmt.Fprintln(&metrics, m.Name, data.DataPoints[0].Value)
		}
	}
	for _, span := range spans.Ended() {
		set := attribute.NewSet(span.Attributes()...)
		fmt.Fprintln(&traces, span.Name(), set.Encoded(attribute.DefaultEncoder()), span.Status(), span.Events())
	}

	wantWords(t, log.String(), `"level":"WARN","msg":"call","tenant":"acme","method":"prompts/get","prompt":"panic","outcome":"trap"`)
	wantWords(t, metrics.String(), "promptcell.call.duration method=prompts/get,outcome=ok,tenant=acme 1", "promptcell.sandbox.instances 1")
	wantWords(t, traces.String(), "prompts/get outcome=invalid_argument,prompt=echo,tenant=acme {Error")
	if all := log.String() + metrics.String() + traces.String(); strings.Contains(all, secret) {
		t.Errorf("a caller's text was recorded:\n%s", all)
	}
}
