package host

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/model"
)

const instrumentationScope = "github.com/promptcell/promptcell/host"

// telemetry writes logs, metrics and spans. A module's words can hold an argument's value,
// so none of them carries more of a failure than its kind and place.
type telemetry struct {
	log      *slog.Logger
	tracer   trace.Tracer            // nil when off
	duration metric.Float64Histogram // nil when off
	gauges   metric.Registration     // nil when off
}

func newTelemetry(h *Host, options Options) (*telemetry, error) {
	t := &telemetry{log: options.Logger}
	if t.log == nil {
		t.log = slog.New(slog.DiscardHandler)
	}
	if options.TracerProvider != nil {
		t.tracer = options.TracerProvider.Tracer(instrumentationScope)
	}
	if options.MeterProvider == nil {
		return t, nil
	}
	return t, t.register(h, options.MeterProvider.Meter(instrumentationScope))
}

func (t *telemetry) register(h *Host, meter metric.Meter) (err error) {
	t.duration, err = meter.Float64Histogram("promptcell.call.duration", metric.WithUnit("s"),
		metric.WithDescription("Time of a render or completion, by tenant, method and outcome."),
		metric.WithExplicitBucketBoundaries(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3))
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		g, gaugeErr := meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		err = errors.Join(err, gaugeErr)
		return g
	}
	counter := func(name, description string) metric.Int64ObservableCounter {
		c, counterErr := meter.Int64ObservableCounter(name, metric.WithDescription(description))
		err = errors.Join(err, counterErr)
		return c
	}
	memory := gauge("promptcell.sandbox.memory", "By", "Memory counted against the budget.")
	instances := gauge("promptcell.sandbox.instances", "{instance}", "Instances, idle or running.")
	running := gauge("promptcell.calls.running", "{call}", "Calls in the sandbox.")
	queued := gauge("promptcell.calls.queued", "{call}", "Calls waiting to enter the sandbox.")
	prompts := gauge("promptcell.prompts", "{prompt}", "Prompts served, by tenant.")
	evictions := counter("promptcell.sandbox.evictions", "Things dropped to keep the memory budget.")
	compiles := counter("promptcell.sandbox.compiles", "Modules compiled.")
	if err != nil {
		return err
	}
	t.gauges, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		stats := h.runtime.Stats()
		o.ObserveInt64(memory, stats.Memory)
		o.ObserveInt64(instances, int64(stats.Instances))
		o.ObserveInt64(running, int64(stats.Running))
		o.ObserveInt64(queued, int64(stats.Queued))
		o.ObserveInt64(evictions, stats.Evictions)
		o.ObserveInt64(compiles, stats.Compiles)
		for _, tenant := range h.allTenants() {
			o.ObserveInt64(prompts, int64(len(tenant.catalog.Load().Prompts())), metric.WithAttributes(attribute.String("tenant", tenant.name)))
		}
		return nil
	}, memory, instances, running, queued, prompts, evictions, compiles)
	return err
}

func (t *telemetry) close() {
	if t.gauges != nil {
		_ = t.gauges.Unregister() // the provider may be shut down already
	}
}

func (t *telemetry) catalogChanged(ctx context.Context, tenant string, prompts int) {
	t.log.LogAttrs(ctx, slog.LevelInfo, "catalog changed", slog.String("tenant", tenant), slog.Int("prompts", prompts))
}

// A callWatch observes one call.
type callWatch struct {
	*telemetry
	method, tenant string
	began          time.Time
	span           trace.Span // nil when off
}

func (t *telemetry) start(ctx context.Context, method, tenant string) (context.Context, callWatch) {
	w := callWatch{telemetry: t, method: method, tenant: tenant, began: time.Now()}
	if t.tracer != nil {
		ctx, w.span = t.tracer.Start(ctx, method)
	}
	return ctx, w
}

// end takes a nil entry for a call that found no prompt: the name asked for is the caller's text.
func (w callWatch) end(ctx context.Context, entry *catalog.Entry, err error) {
	outcome, prompt := model.Outcome(err), ""
	if entry != nil {
		prompt = entry.Prompt.Name
	}
	if w.duration != nil {
		w.duration.Record(ctx, time.Since(w.began).Seconds(), metric.WithAttributes(
			attribute.String("tenant", w.tenant), attribute.String("method", w.method), attribute.String("outcome", outcome)))
	}
	if w.span != nil {
		w.span.SetAttributes(attribute.String("tenant", w.tenant), attribute.String("prompt", prompt), attribute.String("outcome", outcome))
		if err != nil {
			w.span.SetStatus(codes.Error, outcome)
		}
		w.span.End()
	}
	if level := logLevel(err); w.log.Enabled(ctx, level) {
		attributes := []slog.Attr{
			slog.String("tenant", w.tenant), slog.String("method", w.method), slog.String("prompt", prompt),
			slog.String("outcome", outcome), slog.Duration("duration", time.Since(w.began)),
		}
		if failed, ok := errors.AsType[*Error](err); ok && failed.Location.File != "" {
			attributes = append(attributes, slog.String("at", failed.Location.String()))
		}
		w.log.LogAttrs(ctx, level, "call", attributes...)
	}
}

// logLevel keeps what callers can cause at will out of the default log.
func logLevel(err error) slog.Level {
	failed, ok := errors.AsType[*Error](err)
	if !ok {
		return slog.LevelDebug
	}
	for _, kind := range []error{ErrUnknownPrompt, ErrInvalidArgument, ErrInputLimit, ErrOverloaded, ErrClosed} {
		if errors.Is(failed.Kind, kind) {
			return slog.LevelDebug
		}
	}
	if errors.Is(failed.Kind, ErrInternal) {
		return slog.LevelError
	}
	return slog.LevelWarn
}
