package host.front;

import static java.util.Objects.requireNonNull;

import host.front.Protocol.ControlAnswer;
import host.front.Protocol.ControlRequest;
import io.netty.channel.Channel;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import kube.client.Failures;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.Address;
import settings.FrontSettings;
import tools.jackson.core.JacksonException;

/**
 * A stable address before a changing API server. Deploy it as an event-loop verticle, once:
 *
 * <pre>{@code
 * Front front = new Front(Address.parse("127.0.0.1:0"), socket, stateFile);
 * vertx.deployVerticle(front).compose(id -> new FrontClient(vertx, socket).set("127.0.0.1:6443"));
 * }</pre>
 *
 * <p>Changes run one at a time, and each is on disk before it takes effect.
 */
public final class Front extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(Front.class);

  private final Address listen;
  private final Path socket;
  private final Path stateFile;
  private final FrontLimits limits;
  private final Holds holds = new Holds();
  private Future<?> lastChange = Future.succeededFuture();
  private @Nullable Channel listener;
  private @Nullable Channel control;

  @SuppressWarnings("NullAway.Init") // These need the context, so start() sets them.
  private WorkerExecutor worker;

  @SuppressWarnings("NullAway.Init")
  private Channels channels;

  @SuppressWarnings("NullAway.Init")
  private Links links;

  private volatile FrontState state = FrontState.NEW;

  /** Port 0 reuses the port in the state file, and lets the system choose the first time. */
  public Front(Address listen, Path socket, Path stateFile) {
    this(listen, socket, stateFile, FrontLimits.DEFAULT);
  }

  Front(Address listen, Path socket, Path stateFile, FrontLimits limits) {
    this.listen = listen;
    this.socket = FrontSettings.checkSocket(socket);
    this.stateFile = stateFile.toAbsolutePath();
    this.limits = limits;
  }

  /** The {@code host:port} that clients connect to, once it is deployed. Safe from any thread. */
  public String address() {
    return state.address();
  }

  @Override
  public Future<?> start() {
    worker = vertx.createSharedWorkerExecutor("tenure-front", 1);
    channels = new Channels(context);
    links = new Links(channels.dialler(), limits);
    return worker
        .executeBlocking(this::prepare)
        .compose(this::openListener)
        .compose(this::commit)
        .compose(saved -> openControl())
        .recover(failure -> stop().transform(stopped -> Future.failedFuture(failure)));
  }

  @Override
  public Future<?> stop() {
    return Future.join(channels.close(control), channels.close(listener))
        .transform(closed -> inTurn(() -> Future.succeededFuture()))
        .andThen(
            idle -> {
              links.drainAll();
              holds.keepOnly(List.of());
            });
  }

  /** Blocks. The socket comes first, so that a second front touches nothing of the first. */
  private InetSocketAddress prepare() throws IOException {
    ControlSocket.vacate(socket);
    state = FrontState.read(stateFile);
    Address wanted = state.listenAddress(listen);
    InetSocketAddress own = new InetSocketAddress(wanted.host(), wanted.port());
    Protocol.require(!own.isUnresolved(), "cannot listen on " + wanted + ": unknown host");
    if (!state.backend().isEmpty()) {
      refuseLoop(state.backend(), own);
    }
    return own;
  }

  private Future<FrontState> openListener(InetSocketAddress own) {
    // Before the listener, to which the system could otherwise give a held port.
    holds.retake(state.holds().values());
    vertx.setPeriodic(limits.rebind().toMillis(), id -> holds.retake(state.holds().values()));
    return channels
        .listen(
            SocketAddress.inetSocketAddress(own), client -> links.accept(client, state.backend()))
        .map(
            bound -> {
              listener = bound;
              return state.listeningOn(new Address(listen.host(), ownAddress().getPort()));
            });
  }

  private Future<?> openControl() {
    return channels
        .listen(
            SocketAddress.domainSocketAddress(socket.toString()),
            client -> ControlSocket.serve(client, limits.request(), this::answer))
        .compose(
            bound -> {
              control = bound;
              return worker.executeBlocking(() -> ControlSocket.restrict(socket));
            });
  }

  /** Never fails: a refusal is an answer too. */
  private Future<ControlAnswer> answer(byte[] line) {
    try {
      return carryOut(ControlRequest.parse(line))
          .otherwise(e -> ControlAnswer.refusal(Failures.advice(e), links.status(state)));
    } catch (JacksonException e) {
      return Future.succeededFuture(
          ControlAnswer.refusal("bad JSON: " + e.getOriginalMessage(), null));
    } catch (IllegalArgumentException e) {
      return Future.succeededFuture(ControlAnswer.refusal(Failures.advice(e), null));
    }
  }

  private Future<ControlAnswer> carryOut(ControlRequest request) {
    return switch (request.op()) {
      case "status" -> Future.succeededFuture(success(0, 0));
      case "set" -> inTurn(() -> set(request.backend()).map(done -> success(0, 0)));
      case "drain" -> inTurn(() -> Future.succeededFuture(success(drain(request.backend()), 0)));
      case "hold" -> inTurn(() -> hold(request.name()).map(port -> success(0, port.intValue())));
      case "release" -> inTurn(() -> release(request.name()).map(done -> success(0, 0)));
      default -> throw new IllegalArgumentException("unknown op \"" + request.op() + "\"");
    };
  }

  private ControlAnswer success(int drained, int port) {
    return new ControlAnswer(null, links.status(state), drained, port);
  }

  private <T> Future<T> inTurn(Supplier<Future<T>> change) {
    Future<T> result = lastChange.transform(previous -> change.get());
    lastChange = result;
    return result;
  }

  private Future<?> set(String backend) {
    Protocol.backend(backend);
    if (backend.equals(state.backend())) {
      return Future.succeededFuture();
    }
    InetSocketAddress own = ownAddress();
    return worker
        .executeBlocking(() -> refuseLoop(backend, own))
        .compose(checked -> commit(state.switchedTo(checked, Instant.now())))
        .onSuccess(done -> LOG.info("The front sends new connections to {}", backend));
  }

  private int drain(String backend) {
    Protocol.backend(backend);
    Protocol.require(
        !backend.equals(state.backend()), "refusing to drain the current backend " + backend);
    return links.drain(backend);
  }

  private Future<Long> hold(String name) {
    Protocol.checkHoldName(name);
    Long held = state.holds().get(name);
    if (held != null) {
      return Future.succeededFuture(held);
    }
    Protocol.require(
        state.holds().size() < limits.holds(),
        "the front holds " + limits.holds() + " ports, its limit; release one");
    try {
      long port = holds.reserve(state.holds().values());
      return commit(state.holding(name, port)).map(port);
    } catch (IOException e) {
      return Future.failedFuture("cannot hold a port: " + e.getMessage());
    }
  }

  private Future<?> release(String name) {
    return state.holds().containsKey(name) ? commit(state.without(name)) : Future.succeededFuture();
  }

  /** Whether or not the write succeeds, only the ports of the state in force stay bound. */
  private Future<?> commit(FrontState next) {
    return worker
        .executeBlocking(() -> next.write(stateFile))
        .andThen(
            written -> {
              state = written.succeeded() ? next : state;
              holds.keepOnly(state.holds().values());
            });
  }

  private InetSocketAddress ownAddress() {
    return (InetSocketAddress) requireNonNull(listener).localAddress();
  }

  /** Blocks. A front that dialled itself, under any name, would fill up from one connection. */
  private static String refuseLoop(String backend, InetSocketAddress own) throws IOException {
    Address target = Protocol.backend(backend);
    try {
      if (target.port() == own.getPort()) {
        for (InetAddress host : InetAddress.getAllByName(target.host())) {
          boolean local =
              host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null;
          boolean same =
              host.isAnyLocalAddress()
                  || (own.getAddress().isAnyLocalAddress() ? local : host.equals(own.getAddress()));
          Protocol.require(!same, "the backend " + backend + " is the front's own address");
        }
      }
    } catch (UnknownHostException e) {
      LOG.debug("The backend {} does not resolve yet", backend);
    }
    return backend;
  }
}
