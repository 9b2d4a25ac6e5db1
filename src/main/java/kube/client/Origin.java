package kube.client;

import io.netty.util.NetUtil;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.SocketAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.util.List;
import org.jspecify.annotations.Nullable;
import util.VertxInternals;

/**
 * One scheme, host and port, and the way there. All calls go to one of the host's addresses until
 * that fails, and then to the next. Safe from any thread.
 */
final class Origin {
  final boolean tls;
  final HostAndPort authority;
  final String label;
  final @Nullable ProxyOptions proxy;

  /** A pool that prefers HTTP/2 leaves requests waiting when it gets HTTP/1.1, so it is avoided. */
  volatile boolean http1;

  private final Context context;
  private final String host;
  private final String peerName;

  private volatile List<SocketAddress> untried = List.of();
  private volatile int addresses = 1;

  Origin(Context context, String url, Connection connection) {
    URL parsed = parse(url);
    this.context = context;
    tls = parsed.getProtocol().equals("https");
    http1 = !tls;
    authority =
        HostAndPort.create(
            parsed.getHost(), parsed.getPort() < 0 ? parsed.getDefaultPort() : parsed.getPort());
    label = authority.host() + ":" + authority.port();
    host = authority.host().replaceAll("[\\[\\]]", "");
    // The shards of kcp have names and certificates of their own.
    boolean renamed =
        tls && !connection.serverName().isEmpty() && of(connection.server()).equals(url);
    peerName = renamed ? connection.serverName() : authority.host();
    ProxyOptions found = connection.proxies().to(tls, host, authority.port());
    // As in Go, a proxy with TLS is trusted by the cluster's authority.
    proxy =
        found != null && found.getType().name().equals("HTTPS")
            ? new ProxyOptions(found).setSslOptions(connection.tls().copy().setUseAlpn(false))
            : found;
  }

  /** The part of a URL before its path. */
  static String of(String url) {
    int path = url.indexOf('/', "https://".length());
    return path < 0 ? url : url.substring(0, path);
  }

  /** How many addresses the host had when it was last looked up. */
  int addresses() {
    return addresses;
  }

  /** Where to connect now. An address needs no looking up, and a proxy does that itself. */
  Future<SocketAddress> address() {
    List<SocketAddress> known = untried;
    if (!known.isEmpty()) {
      return Future.succeededFuture(known.get(0));
    } else if (proxy != null || NetUtil.createByteArrayFromIpAddressString(host) != null) {
      return Future.succeededFuture(SocketAddress.inetSocketAddress(authority.port(), host));
    }
    return VertxInternals.resolveAll(context.owner(), host)
        .map(
            found -> {
              List<SocketAddress> all =
                  found.stream()
                      .map(
                          each ->
                              SocketAddress.inetSocketAddress(
                                  authority.port(), each.getHostAddress()))
                      .toList();
              addresses = all.size();
              untried = all;
              return all.get(0);
            });
  }

  /** After the last address the host is looked up again. */
  synchronized void failed(SocketAddress address) {
    List<SocketAddress> known = untried;
    if (!known.isEmpty() && known.get(0).equals(address)) {
      untried = known.subList(1, known.size());
    }
  }

  RequestOptions options(SocketAddress address) {
    return new RequestOptions()
        .setServer(address)
        .setHost(peerName)
        .setPort(authority.port())
        .setSsl(tls)
        .setProxyOptions(proxy);
  }

  private static URL parse(String url) {
    try {
      return URI.create(url).toURL();
    } catch (MalformedURLException e) {
      throw new IllegalArgumentException(url + " is no URL", e);
    }
  }
}
