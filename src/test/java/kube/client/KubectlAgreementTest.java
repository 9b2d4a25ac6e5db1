package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kube.ApiException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import plane.Programs;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Gives each kubeconfig to the real kubectl and to Tenure, which must look alike to one server. */
class KubectlAgreementTest {
  private static final Map<String, String> WORDS = new LinkedHashMap<>();
  private static final String REFUSED = "refused: ";
  private static Vertx vertx;
  @TempDir private static Path directory;

  @BeforeAll
  static void start() throws IOException {
    vertx = Vertx.vertx();
    Certificates authority = new Certificates();
    Certificates.Issued identity =
        authority.issue("server", "EC", "127.0.0.1", "api.test", "kubernetes");
    EchoServer server = new EchoServer(vertx, identity);
    for (String algorithm : List.of("RSA", "Ed25519", "EC")) {
      Certificates.Issued client = authority.issue(algorithm, algorithm);
      String curve =
          "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
      write(algorithm + ".crt", client.certificate());
      write(algorithm + ".key", client.pkcs8());
      write(algorithm + ".old", (algorithm.equals("EC") ? curve : "") + client.traditional());
      write("both.pem", client.pkcs8() + client.certificate());
      ObjectNode answer =
          Json.object()
              .put("apiVersion", "client.authentication.k8s.io/v1")
              .put("kind", "ExecCredential");
      answer
          .putObject("status")
          .put("clientCertificateData", client.certificate())
          .put("clientKeyData", client.pkcs8());
      write("certificate.json", answer.toString());
      WORDS.put(
          "$EC_CRT", Base64.getEncoder().encodeToString(client.certificate().getBytes(UTF_8)));
      WORDS.put("$EC_KEY", Base64.getEncoder().encodeToString(client.pkcs8().getBytes(UTF_8)));
    }
    write("ca.crt", authority.authority());
    write("server.key", identity.pkcs8());
    write(
        "bundle.pem",
        "# Ours\n"
            + identity.pkcs8()
            + new Certificates().authority()
            + "and\n"
            + authority.authority());
    write("token", "filed\n");
    write("empty", "");
    Callers.writePlugin(directory);
    WORDS.put("$PORT", "" + server.port());
    WORDS.put("$PLAIN", "" + new EchoServer(vertx, null).port());
    WORDS.put("$HTTPS", "" + server.httpProxy(identity));
    WORDS.put("$HTTP", "" + server.httpProxy(null));
    WORDS.put("$SOCKS", "" + server.socksProxy());
    WORDS.put("$DIR", directory.toString());
    WORDS.put("$V1", "apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable");
  }

  @AfterAll
  static void stop() {
    vertx.close().await();
  }

  static Stream<Object[]> kubeconfigs() throws IOException {
    return Files.readAllLines(Path.of("src/test/resources/kubeconfigs.txt")).stream()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.split(" *\\| *", 5));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("kubeconfigs")
  void bothTakeAKubeconfigAlike(
      String what, String cluster, String user, String variables, String expected)
      throws Exception {
    String usual = "server: 'https://127.0.0.1:$PORT', certificate-authority: ca.crt, ";
    Path file =
        write(
            "config",
            Callers.kubeconfig(cluster.startsWith("server") ? cluster : usual + cluster, user));

    agree(variables + " KUBECONFIG=" + file, expected);
  }

  @Test
  void severalFilesAreMergedAndTheFirstWins() throws Exception {
    Files.createDirectories(directory.resolve("other"));
    write("other/token", "beside its file");
    write(
        "other/one",
        "users: [{name: u, user: {tokenFile: token}}]\nclusters:\ncurrent-context: ''");
    write(
        "two",
        "\uFEFF"
            + Callers.kubeconfig(
                    "server: 'https://127.0.0.1:$PORT', certificate-authority: ca.crt",
                    "token: second")
                .replace("\n", "\r\n"));

    agree("KUBECONFIG=$DIR/none::$DIR/other/one:$DIR/empty:$DIR/two", "Bearer beside its file");
  }

  @Test
  void theUsualFileMayUseAnchors() throws Exception {
    Files.createDirectories(directory.resolve(".kube"));
    write(
        ".kube/config",
        "x: &base {server: 'https://127.0.0.1:$PORT'}\ny: &who abc\n"
            + Callers.kubeconfig("<<: *base, certificate-authority: ../ca.crt", "token: *who"));

    agree("", "Bearer abc");
  }

  private static void agree(String variables, String expected) throws Exception {
    Map<String, String> environment =
        new HashMap<>(Map.of("PATH", System.getenv("PATH"), "HOME", directory.toString()));
    Stream.of(fill(variables).split(" "))
        .filter(pair -> !pair.isEmpty())
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> environment.put(pair[0], pair[1]));
    String theirs = kubectl(environment);
    String ours = tenure(environment);

    if (expected.startsWith("!")) {
      assertThat(theirs).startsWith(REFUSED);
      assertThat(ours).startsWith(REFUSED).contains(expected.substring(1)).doesNotContain("secret");
    } else {
      assertThat(ours).isEqualTo(theirs).contains(fill(expected));
    }
  }

  private static String kubectl(Map<String, String> environment) throws Exception {
    Path errors = directory.resolve("errors");
    ProcessBuilder builder =
        new ProcessBuilder(Programs.find("kubectl", line -> {}).toString(), "get", "--raw", "/who")
            .redirectError(errors.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process kubectl = builder.start();
    kubectl.getOutputStream().close();
    String answer = new String(kubectl.getInputStream().readAllBytes(), UTF_8);
    return kubectl.waitFor() == 0 ? answer : REFUSED + Files.readString(errors);
  }

  private static String tenure(Map<String, String> environment) {
    try {
      ApiClient api = Callers.client(vertx, Connection.load(null, environment));
      try {
        return Callers.call(api, HttpMethod.GET);
      } finally {
        api.close().await();
      }
    } catch (IllegalArgumentException | ApiException e) {
      return REFUSED + Failures.advice(e);
    }
  }

  private static Path write(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), fill(text));
  }

  private static String fill(String text) {
    String filled = text;
    for (Map.Entry<String, String> word : WORDS.entrySet()) {
      filled = filled.replace(word.getKey(), word.getValue());
    }
    return filled;
  }
}
