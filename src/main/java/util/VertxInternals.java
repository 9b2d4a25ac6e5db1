package util;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.resolver.HostsFileEntriesProvider;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.eventbus.impl.EventBusImpl;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.impl.HttpClientConnection;
import io.vertx.core.impl.utils.ConcurrentCyclicSequence;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.internal.resolver.NameResolver;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.spi.metrics.MetricsProvider;
import io.vertx.core.spi.tracing.VertxTracer;
import io.vertx.micrometer.impl.MicrometerMetrics;
import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that Tenure takes from outside the API of Vert.x, whose version an application chooses. */
public final class VertxInternals {
  private VertxInternals() {}

  /** Runs a task at once, and says so, if the caller is on the context's thread. It saves a hop. */
  public static boolean runIfOnThread(Context context, Runnable task) {
    ContextInternal internal = (ContextInternal) context;
    boolean onThread = internal.inThread();
    if (onThread) {
      internal.dispatch(task);
    }
    return onThread;
  }

  /** A context on the same thread with locals of its own, as each HTTP request has. */
  public static Context duplicate(Context context) {
    return ((ContextInternal) context).duplicate();
  }

  /** What the context's verticle was deployed as, such as {@code java:app.Main}, if it has one. */
  public static Optional<String> verticleOf(Context context) {
    return Optional.ofNullable(((ContextInternal) context).deployment())
        .map(deployed -> deployed.deployment().identifier());
  }

  /**
   * How many consumers in this JVM listen on an address. Empty on the module path, unless {@code
   * io.vertx.core} opens its packages {@code eventbus.impl} and {@code impl.utils} to Tenure.
   */
  public static Optional<ToIntFunction<String>> consumerCounts(Vertx vertx) {
    try {
      Field field = EventBusImpl.class.getDeclaredField("handlerMap");
      field.setAccessible(true);
      // Fails here if its package is closed, and not in the midst of the application's messages.
      new ConcurrentCyclicSequence<>().size();
      Map<?, ?> byAddress = (Map<?, ?>) field.get(vertx.eventBus());
      return Optional.of(
          address ->
              byAddress.get(address) instanceof ConcurrentCyclicSequence<?> all ? all.size() : 0);
    } catch (ReflectiveOperationException
        | IllegalAccessError
        | InaccessibleObjectException closed) {
      return Optional.empty();
    }
  }

  public static boolean hasTracer(Vertx vertx) {
    return ((VertxInternal) vertx).tracer() != null;
  }

  /** The tracer that a context's Vert.x was built with, if any. */
  @SuppressWarnings("unchecked") // What stands for a span is only ever handed back.
  public static @Nullable VertxTracer<Object, Object> tracerOf(Context context) {
    return ((ContextInternal) context).tracer();
  }

  /**
   * The Micrometer registry that a Vert.x instance reports into, which its API does not tell. It is
   * empty without the optional library, and on the module path, which hides the class.
   */
  public static Optional<MeterRegistry> registryOf(Vertx vertx) {
    try {
      return ((MetricsProvider) vertx).getMetrics() instanceof MicrometerMetrics host
          ? Optional.of(host.registry())
          : Optional.empty();
    } catch (LinkageError absent) {
      return Optional.empty();
    }
  }

  /** Every address of a host, by the resolver of Vert.x, which gives its clients only the first. */
  public static Future<List<InetAddress>> resolveAll(Vertx vertx, String host) {
    ContextInternal caller = (ContextInternal) vertx.getOrCreateContext();
    NameResolver resolver = caller.owner().nameResolver();
    return caller
        .executeBlocking(() -> inHostsFile(resolver.options(), host), false)
        .compose(
            listed -> {
              if (!listed.isEmpty()) {
                return Future.succeededFuture(listed);
              }
              var found = caller.<List<InetSocketAddress>>promise();
              resolver
                  .nettyAddressResolverGroup()
                  .getResolver(caller.nettyEventLoop())
                  .resolveAll(InetSocketAddress.createUnresolved(host, 0))
                  .addListener(found);
              return found
                  .future()
                  .map(all -> all.stream().map(InetSocketAddress::getAddress).toList());
            });
  }

  private static List<InetAddress> inHostsFile(AddressResolverOptions options, String host)
      throws IOException {
    HostsFileEntriesProvider.Parser parser = HostsFileEntriesProvider.parser();
    HostsFileEntriesProvider entries =
        options.getHostsPath() != null
            ? parser.parseSilently(new File(options.getHostsPath()))
            : options.getHostsValue() != null
                ? parser.parse(new StringReader(options.getHostsValue().toString()))
                : parser.parseSilently();
    return Stream.of(entries.ipv4Entries(), entries.ipv6Entries())
        .flatMap(family -> family.getOrDefault(host.toLowerCase(Locale.ROOT), List.of()).stream())
        .toList();
  }

  /** Makes the requests of one turn of the event loop share a TLS record and a system call. */
  public static void consolidateFlushes(HttpConnection connection) {
    try {
      ChannelHandlerContext handler = ((HttpClientConnection) connection).channelHandlerContext();
      handler.pipeline().addBefore(handler.name(), null, new FlushConsolidationHandler(64, true));
    } catch (LinkageError absent) {
      // Vert.x 5.0 and the module path lack the class, and lose only speed.
    }
  }

  /**
   * Netty's client on a context's event loop, transport and resolver. The front needs half-close.
   */
  public static Bootstrap dialler(Context context) {
    ContextInternal own = (ContextInternal) context;
    return new Bootstrap()
        .group(own.nettyEventLoop())
        .channelFactory(own.owner().transport().channelFactory(false))
        .resolver(own.owner().nameResolver().nettyAddressResolverGroup());
  }

  /** Netty's server for a resolved address, on a context's event loop and transport. */
  public static ServerBootstrap listener(Context context, SocketAddress address) {
    ContextInternal own = (ContextInternal) context;
    return new ServerBootstrap()
        .group(own.nettyEventLoop())
        .channelFactory(own.owner().transport().serverChannelFactory(address.isDomainSocket()))
        .localAddress(own.owner().transport().convert(address));
  }

  /** A Netty operation's outcome, told on the context. */
  public static Future<Void> outcome(Context context, ChannelFuture operation) {
    var promise = ((ContextInternal) context).<Void>promise();
    operation.addListener(promise);
    return promise.future();
  }
}
