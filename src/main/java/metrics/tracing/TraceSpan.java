package metrics.tracing;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.spi.tracing.SpanKind;
import io.vertx.core.spi.tracing.TagExtractor;
import io.vertx.core.spi.tracing.VertxTracer;
import io.vertx.core.tracing.TracingPolicy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import util.VertxInternals;

/**
 * An open span with a context of its own. Vert.x makes what is sent from that context, on the event
 * bus or over HTTP, a child of the span.
 */
final class TraceSpan {
  private static final TagExtractor<Tags> TAGS =
      new TagExtractor<>() {
        @Override
        public int len(Tags tags) {
          return tags.pairs.size() / 2;
        }

        @Override
        public String name(Tags tags, int index) {
          return tags.pairs.get(2 * index);
        }

        @Override
        public String value(Tags tags, int index) {
          return tags.pairs.get(2 * index + 1);
        }
      };

  /** Names and values in turn. */
  private record Tags(List<String> pairs) {}

  /**
   * A child that has no context of its own.
   *
   * @param headers what names it as a parent; empty if the context is not traced
   */
  record Step(Map<String, String> headers, Runnable end) {}

  private final VertxTracer<Object, Object> tracer;
  private final Context context;
  private final @Nullable Object span;

  /** With {@link TracingPolicy#PROPAGATE} and headers that name no parent, nothing is recorded. */
  TraceSpan(
      Context home,
      TracingPolicy policy,
      Iterable<Map.Entry<String, String>> parent,
      String name,
      String... tags) {
    tracer = requireNonNull(VertxInternals.tracerOf(home));
    context = VertxInternals.duplicate(home);
    span =
        tracer.receiveRequest(
            context, SpanKind.MESSAGING, policy, new Tags(List.of(tags)), name, parent, TAGS);
  }

  /** Begins a child of whatever span a context has. Its Vert.x must have a tracer. */
  static Step step(Context context, String name, String... tags) {
    VertxTracer<Object, Object> tracer = requireNonNull(VertxInternals.tracerOf(context));
    Map<String, String> headers = new LinkedHashMap<>();
    Object span =
        tracer.sendRequest(
            context,
            SpanKind.MESSAGING,
            TracingPolicy.PROPAGATE,
            new Tags(List.of(tags)),
            name,
            headers::put,
            TAGS);
    return new Step(headers, () -> tracer.receiveResponse(context, null, span, null, TAGS));
  }

  /** Marks the moment at which a context's span hands on, and returns what names that as parent. */
  static Map<String, String> handOn(Context context) {
    Step wake = step(context, "wake");
    wake.end().run();
    return wake.headers();
  }

  Context context() {
    return context;
  }

  boolean isRecorded() {
    return span != null;
  }

  void end(String... tags) {
    tracer.sendResponse(context, new Tags(List.of(tags)), span, null, TAGS);
  }
}
