package metrics.tracing;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Context;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import metrics.history.RunReport;
import org.jspecify.annotations.Nullable;

/** The span of one run, from the moment that its key is queued. */
public final class RunTrace {
  /** The trace's id in W3C's header, if it is sampled; else in B3's or Jaeger's. */
  private static final Pattern ID =
      Pattern.compile(
          "(?i)traceparent=\\w+-(\\w{32})-\\w+-\\w[13579bdf]|(?:b3|b3-traceid|uber-trace-id)=(\\p{XDigit}+)");

  private final TraceSpan span;
  private final TraceSpan.Step queued;
  private boolean started;

  RunTrace(TraceSpan span) {
    this.span = span;
    queued = TraceSpan.step(span.context(), "queued");
  }

  /** Ends the time in the queue, and returns the context to run on. */
  public Context start() {
    started = true;
    queued.end().run();
    return span.context();
  }

  /** Empty if the trace is not sampled, or the tracer's headers do not tell its id. */
  public String id() {
    Matcher id = ID.matcher(queued.headers().toString());
    return id.find() ? requireNonNullElse(id.group(1), id.group(2)) : "";
  }

  /** Ends the span, with the run's report or, if the key was dropped from the queue, without. */
  public void end(@Nullable RunReport report) {
    if (!started) {
      queued.end().run();
    }
    if (report == null) {
      span.end("tenure.result", "DROPPED");
    } else {
      span.end(
          "tenure.path", report.path(),
          "tenure.result", report.result().name(),
          "tenure.state", report.health().state().name());
    }
  }
}
