package kube.client;

import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.function.Consumer;
import kube.ApiException;
import org.jspecify.annotations.Nullable;
import util.Contexts;

/**
 * One call, confined to the context that starts it. It is repeated only where that cannot do
 * anything twice: it is a read, or it was never sent, or the server says that it did nothing.
 */
final class ApiCall {
  private static final int MAX_RETRIES = 4;

  /**
   * What to send, and what to do with the answer.
   *
   * @param contentType that of the body, if there is one
   * @param sink takes a good answer's bytes as they come; without one they are collected
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Message(
      HttpMethod method,
      String url,
      String accept,
      String contentType,
      byte @Nullable [] body,
      @Nullable Consumer<Buffer> sink,
      Duration deadline,
      int maxBytes) {}

  private final Context context;
  private final Credentials credentials;
  private final ApiClient.Listener listener;
  private final Message message;
  private final Transport.Lane lane;
  private final UniEmitter<? super byte[]> emitter;
  private @Nullable Exchange exchange;
  private long timer = -1;
  private int retries;
  private int addressesTried;
  private volatile boolean over;

  ApiCall(
      Context context,
      Credentials credentials,
      ApiClient.Listener listener,
      Message message,
      Transport.Lane lane,
      UniEmitter<? super byte[]> emitter) {
    this.context = context;
    this.credentials = credentials;
    this.listener = listener;
    this.message = message;
    this.lane = lane;
    this.emitter = emitter;
  }

  void start() {
    emitter.onTermination(this::terminated);
    Contexts.run(context, this::attempt);
  }

  private void terminated() {
    if (!over) {
      over = true;
      Contexts.run(
          context,
          () -> {
            context.owner().cancelTimer(timer);
            if (exchange != null) {
              exchange.cancel();
            }
          });
    }
  }

  private void attempt() {
    Credentials.Current used = credentials.current();
    if (over) {
      return;
    } else if (used.connection().lacksCredential()) {
      retryIfRenewed(used, true, Failures.withoutCredential(used.connection().problem(), 0));
      return;
    }
    Origin origin = used.transport().originOf(message.url());
    Exchange current = new Exchange(context, message, origin);
    exchange = current;
    current
        .send(used.transport().client(origin, lane), used.connection())
        .onComplete(
            answer -> {
              HttpMethod method = message.method();
              listener.answered(
                  method.name(), origin.label, method.equals(HttpMethod.POST) ? 201 : 200);
              over = true;
              emitter.complete(answer);
            },
            failure -> {
              if (failure instanceof ApiException refusal && !over) {
                listener.answered(message.method().name(), origin.label, refusal.code());
                failed(refusal, used, current, origin);
              } else {
                emitter.fail(failure);
              }
            });
  }

  private void failed(
      ApiException failure, Credentials.Current used, Exchange last, Origin origin) {
    Duration wait = failure.retryAfter();
    if (last.neverConnected() && ++addressesTried < origin.addresses()) {
      attempt();
    } else if (retries++ >= MAX_RETRIES) {
      fail(failure);
    } else if (failure.code() == 401 || last.failedInTls()) {
      retryIfRenewed(used, failure.code() == 401, failure);
    } else if (last.maySendAgain(used.transport())) {
      attempt();
    } else if (!wait.isZero() && wait.multipliedBy(retries).compareTo(message.deadline()) < 0) {
      timer = context.owner().setTimer(wait.toMillis(), id -> attempt());
    } else {
      fail(failure);
    }
  }

  private void retryIfRenewed(Credentials.Current used, boolean refused, ApiException failure) {
    Runnable decide =
        () -> {
          Credentials.Current now = credentials.current();
          String problem = now.connection().problem();
          if (differ(used, now)) {
            attempt();
          } else {
            fail(
                problem.isEmpty() || !refused
                    ? failure
                    : Failures.withoutCredential(problem, failure.code()));
          }
        };
    if (differ(used, credentials.current())) {
      attempt();
      return;
    }
    timer = context.owner().setTimer(message.deadline().toMillis(), id -> fail(failure));
    credentials.renew(
        refused,
        () ->
            Contexts.later(
                context,
                () -> {
                  if (context.owner().cancelTimer(timer)) {
                    decide.run();
                  }
                }));
  }

  private static boolean differ(Credentials.Current one, Credentials.Current other) {
    return !one.transport().equals(other.transport())
        || !one.connection()
            .credential()
            .authorization()
            .equals(other.connection().credential().authorization());
  }

  private void fail(ApiException failure) {
    over = true;
    emitter.fail(failure);
  }
}
