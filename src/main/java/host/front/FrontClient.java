package host.front;

import host.front.Protocol.ControlAnswer;
import host.front.Protocol.ControlRequest;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.parsetools.RecordParser;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import kube.client.Failures;
import settings.Address;
import settings.FrontSettings;
import settings.text.Durations;
import tools.jackson.core.JacksonException;
import util.Json;

/**
 * Talks to a front's control socket, from any thread. Answers come on the caller's context, and
 * every failure is a {@link FrontException}. One made in a verticle closes with it.
 */
public final class FrontClient {
  /** Room for a status with every hold taken and every connection on a backend of its own. */
  private static final int MAX_ANSWER_BYTES = 4 << 20;

  private final NetClient client;
  private final Path socket;
  private final Duration timeout;

  /** A client that waits 15 s for an answer, since a change waits for the disk. */
  public FrontClient(Vertx vertx, Path socket) {
    this(vertx, socket, Duration.ofSeconds(15));
  }

  public FrontClient(Vertx vertx, Path socket, Duration timeout) {
    this.socket = FrontSettings.checkSocket(socket);
    this.timeout = timeout;
    client =
        vertx.createNetClient(
            new NetClientOptions()
                .setConnectTimeout((int) Math.min(timeout.toMillis(), Integer.MAX_VALUE)));
  }

  public Future<FrontStatus> status() {
    return send(new ControlRequest("status", "", "")).map(ControlAnswer::status);
  }

  /** Sends new connections to {@code host:port}. Open ones stay where they are. */
  public Future<FrontStatus> set(String backend) {
    return send(new ControlRequest("set", backend, "")).map(ControlAnswer::status);
  }

  /** Closes the connections to a former backend, and gives their number. */
  public Future<Integer> drain(String backend) {
    return send(new ControlRequest("drain", backend, "")).map(ControlAnswer::drained);
  }

  /** Gives the port that is held under a name, holding one first if need be. */
  public Future<Integer> hold(String name) {
    return send(new ControlRequest("hold", "", name)).map(ControlAnswer::port);
  }

  /** Drops a hold, if there is one. */
  public Future<FrontStatus> release(String name) {
    return send(new ControlRequest("release", "", name)).map(ControlAnswer::status);
  }

  /** Whether a backend accepts a TCP connection in time. It never fails. */
  public Future<Boolean> reaches(String backend) {
    Address address;
    try {
      address = Protocol.backend(backend);
    } catch (IllegalArgumentException e) {
      return Future.succeededFuture(false);
    }
    return client
        .connect(address.port(), address.host())
        .onSuccess(NetSocket::close)
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .map(true)
        .otherwise(false);
  }

  private Future<ControlAnswer> send(ControlRequest request) {
    Future<NetSocket> connecting =
        client.connect(SocketAddress.domainSocketAddress(socket.toString()));
    return connecting
        .compose(connection -> exchange(connection, request))
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .andThen(ended -> connecting.onSuccess(NetSocket::close))
        .recover(failure -> Future.failedFuture(explain(failure)))
        .map(this::decode);
  }

  private Future<Buffer> exchange(NetSocket connection, ControlRequest request) {
    Promise<Buffer> line = Promise.promise();
    RecordParser.newDelimited("\n", connection)
        .maxRecordSize(MAX_ANSWER_BYTES)
        .exceptionHandler(e -> line.tryFail(badAnswer(Failures.advice(e))))
        .endHandler(end -> line.tryFail(badAnswer("it closed the connection")))
        .handler(line::tryComplete);
    connection.write(Buffer.buffer(Json.bytes(request)).appendString("\n"));
    return line.future();
  }

  private ControlAnswer decode(Buffer line) {
    ControlAnswer answer;
    try {
      answer = Json.MAPPER.readValue(line.getBytes(), ControlAnswer.class);
    } catch (JacksonException e) {
      throw badAnswer(e.getOriginalMessage());
    }
    if (answer != null && answer.err() != null && !answer.err().isEmpty()) {
      throw new FrontException(FrontException.Fault.REFUSED, answer.err());
    } else if (answer == null || answer.status() == null) {
      throw badAnswer("it has no status");
    }
    return answer;
  }

  private FrontException explain(Throwable failure) {
    if (failure instanceof FrontException known) {
      return known;
    }
    return failure instanceof TimeoutException
        ? new FrontException(
            FrontException.Fault.TIMED_OUT,
            "the front at " + socket + " did not answer in " + Durations.format(timeout))
        : new FrontException(
            FrontException.Fault.UNREACHABLE,
            "no front answers at " + socket + " (" + failure.getMessage() + ")");
  }

  private FrontException badAnswer(String why) {
    return new FrontException(
        FrontException.Fault.BAD_ANSWER, "the front at " + socket + " gave a bad answer: " + why);
  }
}
