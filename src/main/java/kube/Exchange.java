package kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import settings.Durations;

/** One HTTP request under one deadline. Confined to the context that starts it. */
final class Exchange {
  /** The code of the failure for an answer past {@link #MAX_BODY}. */
  static final int TOO_LARGE = 413;

  private static final int MAX_BODY = 48 << 20;
  private static final long CANCEL = 8;

  private final Vertx vertx;
  private final String url;
  private final Promise<byte[]> result = Promise.promise();
  private final long timer;
  private @Nullable HttpClientRequest request;

  Exchange(Vertx vertx, String url, Duration deadline) {
    this.vertx = vertx;
    this.url = url;
    timer = vertx.setTimer(deadline.toMillis(), id -> expire(deadline));
  }

  /** Sends the request. With a sink, a good answer is streamed to it and the result is empty. */
  Future<byte[]> send(
      HttpClientAgent client,
      RequestOptions options,
      byte @Nullable [] body,
      @Nullable Consumer<Buffer> sink) {
    client
        .request(options)
        .onComplete(
            opened -> {
              request = opened;
              opened.exceptionHandler(this::fail);
              if (result.future().isComplete()) {
                opened.reset(CANCEL);
              } else {
                (body == null ? opened.send() : opened.send(Buffer.buffer(body)))
                    .onComplete(response -> read(response, sink), this::fail);
              }
            },
            this::fail);
    return result.future();
  }

  boolean usedHttp1() {
    return request != null && request.version() != HttpVersion.HTTP_2;
  }

  /** Stops the request on the wire too: dropping its future alone would not. */
  void cancel() {
    fail(new CancellationException("cancelled"));
  }

  private void read(HttpClientResponse response, @Nullable Consumer<Buffer> sink) {
    int code = response.statusCode();
    boolean good = code / 100 == 2;
    Buffer body = Buffer.buffer(good && sink == null ? 2048 : 0);
    response.exceptionHandler(this::fail);
    response.handler(
        chunk -> {
          if (result.future().isComplete()) {
            return;
          }
          try {
            if (good && sink != null) {
              sink.accept(chunk);
            } else if (body.appendBuffer(chunk).length() > MAX_BODY) {
              throw ApiException.refused(
                  TOO_LARGE, "an answer of more than 48 MiB".getBytes(UTF_8), null);
            }
          } catch (RuntimeException e) {
            fail(e);
          }
        });
    response.endHandler(
        end -> {
          vertx.cancelTimer(timer);
          if (good) {
            result.tryComplete(body.getBytes());
          } else {
            result.tryFail(
                ApiException.refused(code, body.getBytes(), response.getHeader("Retry-After")));
          }
        });
  }

  private void expire(Duration deadline) {
    if (request != null) {
      // The connection may be silently dead, and HTTP/2 would keep using it.
      request.connection().shutdown(deadline);
    }
    fail(new TimeoutException("no answer in " + Durations.format(deadline)));
  }

  private void fail(Throwable cause) {
    if (result.future().isComplete()) {
      return;
    }
    vertx.cancelTimer(timer);
    String why = requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    result.fail(cause instanceof ApiException ? cause : ApiException.unanswered(url, why));
    if (request != null) {
      request.reset(CANCEL);
    }
  }
}
