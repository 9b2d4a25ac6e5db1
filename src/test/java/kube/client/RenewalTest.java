package kube.client;

import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static testkit.World.eventually;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What changes under a running client: credentials, trust, contexts and connections. */
class RenewalTest {
  private static final String HOSTS = "127.0.0.2 api.test\n127.0.0.1 api.test\n";

  private final Vertx vertx =
      Vertx.vertx(
          new VertxOptions()
              .setAddressResolverOptions(
                  new AddressResolverOptions().setHostsValue(Buffer.buffer(HOSTS))));
  private final Certificates authority = new Certificates();
  private final EchoServer server =
      new EchoServer(vertx, authority.issue("server", "EC", "127.0.0.1", "api.test"));
  @TempDir private Path directory;

  @BeforeEach
  void writeFiles() throws IOException {
    write("ca.crt", authority.authority());
    Callers.writePlugin(directory);
  }

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aPluginThatFailsAtFirstIsRunAgainAndNobodyCallsAnonymously() throws IOException {
    ApiClient api = connect(plugin("[ -f %s/ok ] && token late".formatted(directory)));

    assertThatThrownBy(() -> Callers.call(api, GET)).hasMessageContaining("exited with code 1");
    write("ok", "");
    assertThat(Callers.call(api, GET)).contains("Bearer late");
  }

  @Test
  void aPluginIsRunBeforeItsTokenExpiresAndItsFailureKeepsTheOldOne() throws IOException {
    write("next", "first");
    String expiry = "MORE=$(date -u -d +3sec +,\\\"expirationTimestamp\\\":\\\"%FT%TZ\\\")";
    ApiClient api =
        connect(
            plugin(
                "cd " + directory + "; echo >> runs; T=$(cat next) && " + expiry + " && token $T"));
    assertThat(Callers.call(api, GET)).contains("Bearer first");

    write("next", "second");
    eventually(() -> assertThat(Callers.call(api, GET)).contains("Bearer second"));

    Files.delete(directory.resolve("next"));
    long runs = Files.size(directory.resolve("runs"));
    eventually(() -> assertThat(directory.resolve("runs").toFile().length()).isGreaterThan(runs));
    assertThat(Callers.call(api, GET)).contains("Bearer second");
  }

  @Test
  void afterUseContextTheFirstContextIsStillRenewed() throws IOException {
    ApiClient api = connect("token: old");
    server.interceptor = request -> refuseToken(request, "old");
    String ours =
        "server: 'https://127.0.0.1:" + server.port() + "', certificate-authority: ca.crt";
    write(
        "config",
        """
        current-context: other
        contexts: [{name: c, context: {cluster: c, user: u}}, {name: other, context: {cluster: c, user: v}}]
        clusters: [{name: c, cluster: {%s}}]
        users: [{name: u, user: {token: new}}, {name: v, user: {token: foreign}}]
        """
            .formatted(ours));

    assertThat(Callers.call(api, POST)).contains("Bearer new");
  }

  @Test
  void aContextThatNowLeadsElsewhereGivesNoCredentials() throws IOException {
    write("token", "old");
    ApiClient api = connect("tokenFile: token");
    server.interceptor = request -> refuseToken(request, "old");
    write(
        "config",
        Callers.kubeconfig(
            "server: 'https://127.0.0.1:" + server.port() + "/other'", "token: foreign"));
    write("token", "new");

    assertThat(Callers.call(api, GET)).contains("Bearer new");
    assertThat(api.server()).doesNotContain("other");
  }

  @Test
  void aReplacedAuthorityIsReadWhenTheServersCertificateChanges() throws IOException {
    ApiClient api = connect("token: abc");
    Callers.call(api, GET);
    Certificates next = new Certificates();

    write("ca.crt", next.authority());
    server.restartAs(next.issue("server", "EC", "127.0.0.1"));

    assertThat(Callers.call(api, GET)).contains("Bearer abc");
  }

  @Test
  void aReplacedCertificateIsShownOnANewConnection() throws IOException {
    writeClient("old", "EC");
    ApiClient api = connect("client-certificate: client.pem, client-key: client.pem");
    assertThat(Callers.call(api, GET)).contains("CN=old");
    AtomicBoolean expired = new AtomicBoolean(true);
    server.interceptor = request -> expired.getAndSet(false) && refuseToken(request, null);

    writeClient("new", "Ed25519");

    assertThat(Callers.call(api, POST)).contains("CN=new");
  }

  @Test
  void aNamesNextAddressIsTriedWithinTheCall() throws IOException {
    String cluster =
        "server: 'https://api.test:" + server.port() + "', certificate-authority: ca.crt";
    Connection connection =
        Connection.load(write("config", Callers.kubeconfig(cluster, "token: abc")), Map.of());

    assertThat(Callers.call(Callers.client(vertx, connection), POST)).contains("host=api.test");
  }

  @ParameterizedTest
  @CsvSource({
    "POST, goaway, 2",
    "POST, refuse, 2",
    "GET, reset, 2",
    "GET, close, 2",
    "POST, reset, 1",
    "POST, close, 1"
  })
  void onlyWhatCannotHappenTwiceIsSentAgain(String method, String fault, int sent)
      throws IOException {
    ApiClient api = connect("token: abc");
    AtomicInteger seen = new AtomicInteger();
    server.interceptor =
        request -> {
          if (seen.incrementAndGet() > 1) {
            return false;
          }
          switch (fault) {
            case "goaway" -> request.connection().goAway(0, 0);
            case "refuse" -> request.response().reset(7);
            case "reset" -> request.response().reset(2);
            default -> request.connection().close();
          }
          return true;
        };

    Throwable failure = catchThrowable(() -> Callers.call(api, HttpMethod.valueOf(method)));

    assertThat(seen).hasValue(sent);
    assertThat(failure == null).isEqualTo(sent == 2);
  }

  private static boolean refuseToken(HttpServerRequest request, String token) {
    boolean refused =
        Objects.equals(
            request.getHeader("authorization"), token == null ? null : "Bearer " + token);
    if (refused) {
      request.response().setStatusCode(401).end();
    }
    return refused;
  }

  private static String plugin(String script) {
    return "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: ./plugin, args: ['%s']}"
        .formatted(script);
  }

  private ApiClient connect(String user) throws IOException {
    String cluster =
        "server: 'https://127.0.0.1:" + server.port() + "', certificate-authority: ca.crt";
    return Callers.client(
        vertx, Connection.load(write("config", Callers.kubeconfig(cluster, user))));
  }

  private void writeClient(String name, String algorithm) throws IOException {
    Certificates.Issued client = authority.issue(name, algorithm);
    write("client.pem", client.certificate() + client.pkcs8());
  }

  private Path write(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text);
  }
}
