package kube.client;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.vertx5.TlsWarmup;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClient;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientBuilder;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.core.net.ClientOptionsBase;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.ext.web.client.WebClientOptions;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * fabric8's Vert.x transport with Tenure's credentials, as they are at each request. No other class
 * needs the optional fabric8 client.
 */
public final class Fabric8Transport extends Vertx5HttpClientFactory implements Interceptor {
  private final Supplier<Connection> current;
  private final Origin origin;
  private final Vertx host;
  private Connection dialled;
  private @Nullable Vertx5HttpClient<?> http;

  private Fabric8Transport(Vertx vertx, Supplier<Connection> current) {
    super(vertx);
    host = vertx;
    this.current = current;
    dialled = current.get();
    origin = new Origin(vertx.getOrCreateContext(), Origin.of(dialled.server()), dialled);
    setTlsWarmup(TlsWarmup.OFF);
  }

  /** A new client for the server of this one. */
  public static KubernetesClient clientOf(Vertx vertx, ApiClient api) {
    Connection connection = api.connection();
    if (!connection.serverName().isEmpty()) {
      throw new IllegalStateException(
          "fabric8's transport cannot honour the kubeconfig's tls-server-name");
    }
    Config config = Config.empty();
    config.setMasterUrl(connection.server() + "/");
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientFactory(new Fabric8Transport(vertx, api::connection).asFactory())
        .build();
  }

  @Override
  public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
    Connection now = current.get();
    if (now.lacksCredential()) {
      throw Failures.withoutCredential(now.problem(), 0);
    }
    followTrust(now);
    if (!now.credential().authorization().isEmpty()) {
      builder.setHeader("Authorization", now.credential().authorization());
    }
    now.headers().forEach((name, values) -> values.forEach(value -> builder.header(name, value)));
  }

  @Override
  protected void additionalConfig(
      WebClientOptions calls, WebSocketClientOptions sockets, PoolOptions pool) {
    ClientSSLOptions tls = dialled.tls();
    calls.setVerifyHost(!tls.isTrustAll());
    sockets.setVerifyHost(!tls.isTrustAll());
    for (ClientOptionsBase options : List.of(calls, sockets)) {
      options
          .setTrustAll(tls.isTrustAll())
          .setProxyOptions(origin.proxy)
          .setTrustOptions(tls.getTrustOptions())
          .setKeyCertOptions(tls.getKeyCertOptions());
    }
  }

  private HttpClient.Factory asFactory() {
    return () ->
        new Vertx5HttpClientBuilder<>(this, host) {
          @Override
          public Vertx5HttpClient<Fabric8Transport> build() {
            addOrReplaceInterceptor("TOKEN", Fabric8Transport.this);
            Vertx5HttpClient<Fabric8Transport> built = super.build();
            http = built;
            return built;
          }
        };
  }

  private synchronized void followTrust(Connection now) {
    if (http != null && !now.dialsLike(dialled)) {
      dialled = now;
      ((HttpClientAgent) http.getHttpClient()).updateSSLOptions(now.tls(), true);
      http.getWebSocketClient().updateSSLOptions(now.tls().copy().setUseAlpn(false), true);
    }
  }
}
