package kube.client;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.StreamResetException;
import io.vertx.core.net.SocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One HTTP request under one deadline. Confined to the context that starts it. */
final class Exchange {
  /** The most bytes of any answer, which is above those of the largest object. */
  static final int MAX_BODY = 20 << 20;

  private static final long CANCEL = 8;

  private static final long REFUSED_STREAM = 7;

  private final Vertx vertx;
  private final ApiCall.Message message;
  private final Origin origin;
  private final Promise<byte[]> result = Promise.promise();
  private final long timer;
  private @Nullable SocketAddress address;
  private @Nullable HttpClientRequest request;

  /** What broke the connection or the stream, if that is how it ended. */
  private @Nullable Throwable broken;

  Exchange(Context context, ApiCall.Message message, Origin origin) {
    this.message = message;
    this.origin = origin;
    vertx = context.owner();
    timer = vertx.setTimer(message.deadline().toMillis(), id -> expire(message.deadline()));
  }

  /** Sends the request. With a sink, a good answer is streamed to it and the result is empty. */
  Future<byte[]> send(HttpClientAgent client, Connection connection) {
    origin
        .address()
        .compose(
            found -> {
              address = found;
              return client.request(
                  origin.options(found).setMethod(message.method()).setURI(target()));
            })
        .onComplete(opened -> write(opened, connection), this::fail);
    return result.future();
  }

  boolean neverConnected() {
    return broken != null && request == null;
  }

  /** In TLS 1.3 a server refuses a certificate after the handshake, and may just hang up. */
  boolean failedInTls() {
    return Stream.iterate(broken, Objects::nonNull, Throwable::getCause)
        .anyMatch(SSLException.class::isInstance);
  }

  /** Whether an open connection broke under a read, or under what the server never took up. */
  boolean maySendAgain(Transport transport) {
    if (broken == null || request == null) {
      return broken instanceof HttpClosedException;
    }
    return (message.method().equals(HttpMethod.GET) && message.sink() == null)
        || (request.version() == HttpVersion.HTTP_2 && request.streamId() <= 0)
        || (broken instanceof StreamResetException reset && reset.getCode() == REFUSED_STREAM)
        || transport.wasTurnedAway(request);
  }

  /** Stops the request on the wire too: dropping its future alone would not. */
  void cancel() {
    end(new CancellationException("cancelled"));
  }

  private String target() {
    String rest = message.url().substring(Origin.of(message.url()).length());
    return rest.isEmpty() ? "/" : rest;
  }

  private void write(HttpClientRequest opened, Connection connection) {
    request = opened;
    opened.exceptionHandler(this::fail);
    if (opened.version() != HttpVersion.HTTP_2) {
      origin.http1 = true;
    }
    if (result.future().isComplete()) {
      opened.reset(CANCEL);
      return;
    }
    MultiMap headers =
        opened
            .authority(origin.authority)
            .headers()
            .add("accept", message.accept())
            .add("user-agent", "tenure");
    String authorization = connection.credential().authorization();
    if (origin.tls && !authorization.isEmpty()) {
      headers.add("authorization", authorization);
    }
    connection.headers().forEach(headers::add);
    byte[] body = message.body();
    if (body != null) {
      headers.add("content-type", message.contentType());
    }
    (body == null ? opened.send() : opened.send(Buffer.buffer(body)))
        .onComplete(this::read, this::fail);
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
      request.connection().shutdown(deadline.toMillis(), TimeUnit.MILLISECONDS);
    }
    end(Failures.timedOut(message.url(), deadline, request != null));
  }

  private void fail(Throwable cause) {
    if (!result.future().isComplete()) {
      broken = cause;
      if (request == null
          && address != null
          && !(cause instanceof ConnectionPoolTooBusyException)) {
        origin.failed(address);
      }
      Throwable root =
          Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
              .reduce(cause, (outer, inner) -> inner);
      String why = requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
      end(
          request == null
              ? Failures.unanswered(message.url(), why)
              : Failures.cutOff(message.url(), why));
    }
  }

  private void end(Throwable failure) {
    vertx.cancelTimer(timer);
    if (result.tryFail(failure) && request != null) {
      request.reset(CANCEL);
    }
  }
}
