package host.front;

import static java.util.Objects.requireNonNull;

import host.front.Protocol.Answer;
import host.front.Protocol.Order;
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
import kube.ApiException;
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
  private final Limits limits;
  private final Holds holds = new Holds();
  private Future<?> lastChange = Future.succeededFuture();
  private @Nullable Channel listener;
  private @Nullable Channel control;

  @SuppressWarnings("NullAway.Init") // These need the context, so start() sets them.
  private WorkerExecutor worker;

  @SuppressWarnings("NullAway.Init")
  private Channels channels;

  @SuppressWarnings("NullAway.Init")
  private Relay relay;

  private volatile State state = State.NEW;

  /** Port 0 reuses the port in the state file, and lets the system choose the first time. */
  public Front(Address listen, Path socket, Path stateFile) {
    this(listen, socket, stateFile, Limits.DEFAULT);
  }

  Front(Address listen, Path socket, Path stateFile, Limits limits) {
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
    relay = new Relay(channels.dialler(), limits);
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
              relay.drainAll();
              holds.keepOnly(List.of());
            });
  }

  /** Blocks. The socket comes first, so that a second front touches nothing of the first. */
  private InetSocketAddress prepare() throws IOException {
    ControlSocket.vacate(socket);
    state = State.read(stateFile);
    Address wanted = state.listenAddress(listen);
    InetSocketAddress own = new InetSocketAddress(wanted.host(), wanted.port());
    Protocol.require(!own.isUnresolved(), "cannot listen on " + wanted + ": unknown host");
    if (!state.backend().isEmpty()) {
      refuseLoop(state.backend(), own);
    }
    return own;
  }

  private Future<State> openListener(InetSocketAddress own) {
    // Before the listener, to which the system could otherwise give a held port.
    holds.retake(state.holds().values());
    vertx.setPeriodic(limits.rebind().toMillis(), id -> holds.retake(state.holds().values()));
    return channels
        .listen(
            SocketAddress.inetSocketAddress(own), client -> relay.accept(client, state.backend()))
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
  private Future<Answer> answer(byte[] line) {
    try {
      return carryOut(Order.parse(line))
          .otherwise(e -> Answer.refusal(ApiException.advice(e), relay.status(state)));
    } catch (JacksonException e) {
      return Future.succeededFuture(Answer.refusal("bad JSON: " + e.getOriginalMessage(), null));
    } catch (IllegalArgumentException e) {
      return Future.succeededFuture(Answer.refusal(ApiException.advice(e), null));
    }
  }

  private Future<Answer> carryOut(Order order) {
    return switch (order.op()) {
      case "status" -> Future.succeededFuture(success(0, 0));
      case "set" -> inTurn(() -> set(order.backend()).map(done -> success(0, 0)));
      case "drain" -> inTurn(() -> Future.succeededFuture(success(drain(order.backend()), 0)));
      case "hold" -> inTurn(() -> hold(order.name()).map(port -> success(0, port.intValue())));
      case "release" -> inTurn(() -> release(order.name()).map(done -> success(0, 0)));
      default -> throw new IllegalArgumentException("unknown op \"" + order.op() + "\"");
    };
  }

  private Answer success(int drained, int port) {
    return new Answer(null, relay.status(state), drained, port);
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
    return relay.drain(backend);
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
  private Future<?> commit(State next) {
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
