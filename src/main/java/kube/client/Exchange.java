package kube.client;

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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One HTTP request under one deadline. Confined to the context that starts it. */
final class Exchange {
  /** The most bytes of any answer, which is above those of the largest object. */
  static final int MAX_BODY = 20 << 20;

  private static final long CANCEL = 8;

  private final Vertx vertx;
  private final ApiClient.Message message;
  private final Promise<byte[]> result = Promise.promise();
  private final long timer;
  private @Nullable HttpClientRequest request;

  Exchange(Vertx vertx, ApiClient.Message message) {
    this.vertx = vertx;
    this.message = message;
    timer = vertx.setTimer(message.deadline().toMillis(), id -> expire(message.deadline()));
  }

  /** Sends the request. With a sink, a good answer is streamed to it and the result is empty. */
  Future<byte[]> send(HttpClientAgent client, RequestOptions options) {
    byte[] body = message.body();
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
                    .onComplete(this::read, this::fail);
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

  private void read(HttpClientResponse response) {
    Consumer<Buffer> sink = message.sink();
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
            } else if (body.appendBuffer(chunk).length() > message.maxBytes()) {
              throw Failures.tooLarge(message.maxBytes());
            }
          } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            // The fault is in the answer or in its reader, so the connection is not blamed.
            end(e);
          }
        });
    response.endHandler(
        end -> {
          vertx.cancelTimer(timer);
          if (good) {
            result.tryComplete(body.getBytes());
          } else {
            result.tryFail(
                Failures.refused(code, body.getBytes(), response.getHeader("Retry-After")));
          }
        });
  }

  private void expire(Duration deadline) {
    if (request != null) {
      // The connection may be silently dead, and HTTP/2 would keep using it.
      request.connection().shutdown(deadline);
    }
    end(Failures.timedOut(message.url(), deadline, request != null));
  }

  private void fail(Throwable cause) {
    if (!result.future().isComplete()) {
      String why = requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
      end(Failures.unanswered(message.url(), why));
    }
  }

  private void end(Throwable failure) {
    vertx.cancelTimer(timer);
    if (result.tryFail(failure) && request != null) {
      request.reset(CANCEL);
    }
  }
}
