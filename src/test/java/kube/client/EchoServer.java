package kube.client;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.security.cert.X509Certificate;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import javax.net.ssl.SSLPeerUnverifiedException;

/** A server on loopback that says who called it, and proxies that lead only to it. */
final class EchoServer {
  /** Sees each request first, and returns true if it has dealt with it. */
  volatile Predicate<HttpServerRequest> interceptor = request -> false;

  private final Vertx vertx;
  private final NetClient onward;
  private final Map<Integer, String> proxied = new ConcurrentHashMap<>();
  private HttpServer server;

  /** Without a certificate it speaks plain HTTP. */
  EchoServer(Vertx vertx, Certificates.Issued identity) {
    this.vertx = vertx;
    onward = vertx.createNetClient();
    listen(identity, 0);
  }

  int port() {
    return server.actualPort();
  }

  void restartAs(Certificates.Issued identity) {
    int port = port();
    server.close().await();
    listen(identity, port);
  }

  /** Starts a proxy that speaks HTTP, over TLS if it has a certificate. It returns the port. */
  int httpProxy(Certificates.Issued identity) {
    return vertx
        .createHttpServer(options(identity).setUseAlpn(false).setClientAuth(ClientAuth.NONE))
        .requestHandler(
            request -> {
              String how = request.uri() + " " + request.getHeader("proxy-authorization");
              dial(how).onSuccess(far -> request.toNetSocket().onSuccess(near -> join(near, far)));
            })
        .listen(0, "127.0.0.1")
        .await()
        .actualPort();
  }

  int socksProxy() {
    return vertx
        .createNetServer()
        .connectHandler(
            near ->
                near.handler(
                    greeting -> {
                      near.write(Buffer.buffer(new byte[] {5, 0}));
                      near.handler(
                          request ->
                              dial("socks " + request.getString(5, request.length() - 2))
                                  .onSuccess(
                                      far -> {
                                        join(near, far);
                                        near.write(
                                            Buffer.buffer(
                                                new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0}));
                                      }));
                    }))
        .listen(0, "127.0.0.1")
        .await()
        .actualPort();
  }

  private Future<NetSocket> dial(String how) {
    return onward
        .connect(port(), "127.0.0.1")
        .onSuccess(far -> proxied.put(far.localAddress().port(), how));
  }

  private static void join(NetSocket near, NetSocket far) {
    near.exceptionHandler(reset -> {}).pipeTo(far);
    far.exceptionHandler(reset -> {}).pipeTo(near);
  }

  private void listen(Certificates.Issued identity, int port) {
    server =
        vertx
            .createHttpServer(options(identity))
            .exceptionHandler(refused -> {})
            .requestHandler(
                request -> {
                  if (!interceptor.test(request)) {
                    request.response().end(describe(request).toString());
                  }
                })
            .listen(port, "127.0.0.1")
            .await();
  }

  private static HttpServerOptions options(Certificates.Issued identity) {
    return identity == null
        ? new HttpServerOptions()
        : new HttpServerOptions()
            .setSsl(true)
            .setSni(true)
            .setUseAlpn(true)
            .setClientAuth(ClientAuth.REQUEST)
            .setTrustOptions(TrustOptions.wrap(InsecureTrustManagerFactory.INSTANCE))
            .setKeyCertOptions(
                new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(identity.certificate()))
                    .setKeyValue(Buffer.buffer(identity.pkcs8())));
  }

  private Map<String, Object> describe(HttpServerRequest request) {
    Map<String, Object> seen = new TreeMap<>();
    request.headers().names().stream()
        .filter(name -> name.matches("(?i)authorization|impersonate-.*"))
        .forEach(name -> seen.put(name.toLowerCase(Locale.ROOT), request.headers().getAll(name)));
    seen.put("host", request.authority().host());
    seen.put("sni", request.connection().indicatedServerName());
    seen.put("proxy", proxied.get(request.remoteAddress().port()));
    try {
      if (request.isSSL()) {
        seen.put(
            "client",
            ((X509Certificate) request.connection().peerCertificates().get(0))
                .getSubjectX500Principal());
      }
    } catch (SSLPeerUnverifiedException noCertificate) {
      seen.remove("client");
    }
    seen.values().removeIf(Objects::isNull);
    return seen;
  }
}
