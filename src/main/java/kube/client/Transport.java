package kube.client;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import util.VertxInternals;

/**
 * The connections that are made with one trust and one client certificate. Safe from any thread.
 */
final class Transport {
  private static final int MAX_WAITING = 20_000;
  private static final int CONNECT_MILLIS = 3_000;
  private static final int HANDSHAKE_SECONDS = 5;

  /** Each has connections of its own, so that none can starve another. */
  enum Lane {
    CALLS(12),
    WATCHES(12),

    /** There may be thousands of these, and a connection to an API server carries a hundred. */
    NAMESPACE_WATCHES(12),
    /** The home namespace. A replica must find a dead connection before its Lease runs out. */
    HOME(4);

    /** How long a connection may answer no ping before it is taken for dead. */
    private final int silenceSeconds;

    Lane(int silenceSeconds) {
      this.silenceSeconds = silenceSeconds;
    }
  }

  private final Context context;
  private final Connection connection;
  private final Map<Lane, HttpClientAgent> http2 = new EnumMap<>(Lane.class);
  private final HttpClientAgent http1;
  private final Map<String, Origin> origins = new ConcurrentHashMap<>();

  /**
   * The last stream that each GOAWAY promised to serve. The copy in an exception cannot be read.
   */
  private final Map<HttpConnection, Integer> lastStreams =
      Collections.synchronizedMap(new WeakHashMap<>());

  Transport(Context context, Connection connection) {
    this.context = context;
    this.connection = connection;
    for (Lane lane : Lane.values()) {
      http2.put(
          lane,
          newClient(
              HttpVersion.HTTP_2, lane.silenceSeconds, lane == Lane.NAMESPACE_WATCHES ? 128 : 1));
    }
    http1 = newClient(HttpVersion.HTTP_1_1, 0, 1);
  }

  Origin originOf(String url) {
    return origins.computeIfAbsent(Origin.of(url), start -> new Origin(context, start, connection));
  }

  HttpClientAgent client(Origin origin, Lane lane) {
    return origin.http1 ? http1 : requireNonNull(http2.get(lane));
  }

  /** Whether the server has said, as it closed the connection, that it never took this up. */
  boolean wasTurnedAway(HttpClientRequest request) {
    return request.streamId() > lastStreams.getOrDefault(request.connection(), Integer.MAX_VALUE);
  }

  /** Lets what is in flight go on for the grace. */
  Future<?> close(Duration grace) {
    return Future.join(
        Stream.concat(http2.values().stream(), Stream.of(http1))
            .map(client -> client.shutdown(grace.toMillis(), TimeUnit.MILLISECONDS))
            .toList());
  }

  private HttpClientAgent newClient(HttpVersion version, int silenceSeconds, int http2Size) {
    ClientSSLOptions tls = connection.tls();
    HttpClientOptions options =
        new HttpClientOptions()
            .setProtocolVersion(version)
            .setUseAlpn(true)
            .setTrustAll(tls.isTrustAll())
            .setTrustOptions(tls.getTrustOptions())
            .setKeyCertOptions(tls.getKeyCertOptions())
            .setVerifyHost(!tls.isTrustAll())
            // Otherwise a name without a dot is not told to the server.
            .setForceSni(connection.serverName().matches("[^.:]+"))
            .setConnectTimeout(CONNECT_MILLIS)
            .setSslHandshakeTimeout(HANDSHAKE_SECONDS)
            .setReadIdleTimeout(silenceSeconds)
            .setTcpKeepAlive(true)
            .setHttp2ConnectionWindowSize(8 << 20);
    if (OpenSSLEngineOptions.isAvailable() && !connection.needsJdkEngine()) {
      // Without the optimising compiler, the JDK's AES-GCM takes a sixth of the operator's CPU.
      options.setSslEngineOptions(new OpenSSLEngineOptions());
    }
    options.getInitialSettings().setInitialWindowSize(2 << 20);
    return context
        .owner()
        .httpClientBuilder()
        .with(options)
        .with(
            new PoolOptions()
                .setHttp1MaxSize(4096)
                .setHttp2MaxSize(http2Size)
                .setMaxWaitQueueSize(MAX_WAITING))
        .withConnectHandler(opened -> prepare(opened, silenceSeconds))
        .build();
  }

  private void prepare(HttpConnection opened, int silenceSeconds) {
    // A broken connection fails its requests, which is report enough.
    opened.exceptionHandler(broken -> {});
    VertxInternals.consolidateFlushes(opened);
    try {
      opened.goAwayHandler(goAway -> lastStreams.put(opened, goAway.getLastStreamId()));
    } catch (UnsupportedOperationException http1HasNoGoAwayAndNoPing) {
      return;
    }
    Vertx vertx = context.owner();
    long pings =
        vertx.setPeriodic(silenceSeconds * 250L, id -> opened.ping(Buffer.buffer(new byte[8])));
    opened.closeHandler(closed -> vertx.cancelTimer(pings));
  }
}
