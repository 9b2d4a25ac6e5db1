package kube.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Urls;

/**
 * The API server's address, and the trust and credentials for it at one moment. Loading reads files
 * and may run a credential plugin, so it belongs on a worker.
 */
public final class Connection {
  private static final String NO_AUTHORITY = "certificate-authority is not a certificate in PEM";

  private final Kubeconfig config;
  private final String server;
  private final String authority;
  private final Credential credential;
  private final String problem;
  private final Proxies proxies;
  private final Map<String, List<String>> headers = new HashMap<>();
  private final ClientSSLOptions tls = new ClientSSLOptions().setUseAlpn(true);
  private final boolean needsJdkEngine;

  /** What a plugin last gave is kept until it is due or, with {@code refused}, has met a 401. */
  private Connection(Kubeconfig config, @Nullable Connection before, boolean refused) {
    this.config = config;
    server = config.server();
    proxies = new Proxies(config);
    KubeconfigEntry cluster = config.cluster();
    authority = cluster.pem("certificate-authority");
    boolean insecure = cluster.flag("insecure-skip-tls-verify");
    cluster.check(
        !insecure || authority.isEmpty(),
        "insecure-skip-tls-verify and certificate-authority are both set; remove one");
    tls.setTrustAll(insecure).setHostnameVerificationAlgorithm(insecure ? "" : "HTTPS");
    if (!authority.isEmpty()) {
      tls.setTrustOptions(trust(authority, cluster));
    }
    impersonate(config.user());
    Credential found = before == null ? Credential.NONE : before.credential;
    String trouble = "";
    try {
      // As in client-go, credentials are never sent in the clear.
      found = server.startsWith("https:") ? credential(before, refused) : Credential.NONE;
    } catch (Credential.UnavailableException e) {
      trouble = requireNonNull(e.getMessage());
    }
    credential = found;
    problem = trouble;
    ClientIdentity identity =
        found.key().isEmpty()
            ? null
            : new ClientIdentity(found.certificate(), found.key(), config.user());
    tls.setKeyCertOptions(identity == null ? null : KeyCertOptions.wrap(identity));
    needsJdkEngine = identity != null && identity.needsJdkEngine();
  }

  /**
   * Reads a kubeconfig file; with null, the usual ones or else the pod's service account.
   *
   * @throws IllegalArgumentException with one line that names the field that can never work
   */
  public static Connection load(@Nullable Path kubeconfig) {
    return load(kubeconfig, System.getenv());
  }

  static Connection load(@Nullable Path kubeconfig, Map<String, String> environment) {
    return new Connection(Kubeconfig.read(kubeconfig, environment), null, false);
  }

  /** The server's URL, without a final slash. */
  public String server() {
    return server;
  }

  /** Reads the files again, for the same context and server. */
  Connection renew(boolean refused) {
    return new Connection(config.reread(), this, refused);
  }

  Credential credential() {
    return credential;
  }

  /** Why the credential could not be had or renewed; empty if it could. */
  String problem() {
    return problem;
  }

  /** Whether a call would go out as nobody, although the kubeconfig names a credential. */
  boolean lacksCredential() {
    return !problem.isEmpty() && credential.equals(Credential.NONE);
  }

  /** Whom we act as. */
  Map<String, List<String>> headers() {
    return headers;
  }

  ClientSSLOptions tls() {
    return tls;
  }

  boolean needsJdkEngine() {
    return needsJdkEngine;
  }

  Proxies proxies() {
    return proxies;
  }

  /** The name that the server's certificate must have, if that is not its host; else empty. */
  String serverName() {
    return config.cluster().text("tls-server-name");
  }

  /** Whether connections that were made for the other will do for this one. */
  boolean dialsLike(Connection other) {
    return config.cluster().equals(other.config.cluster())
        && authority.equals(other.authority)
        && credential.certificate().equals(other.credential.certificate());
  }

  private Credential credential(@Nullable Connection before, boolean refused)
      throws Credential.UnavailableException {
    Credential own = Credential.of(config.user());
    if (!config.user().has("exec") || !own.equals(Credential.NONE)) {
      return own;
    }
    boolean lasts =
        before != null
            && !refused
            && before.problem.isEmpty()
            && before.config.user().equals(config.user())
            && before.credential.renewAt().isAfter(Instant.now());
    return lasts ? requireNonNull(before).credential : new CredentialPlugin(config).run();
  }

  /** Only the kubeconfig's CA is trusted then, and the system's are not. */
  private static TrustOptions trust(String pem, KubeconfigEntry cluster) {
    try {
      // A bundle may hold keys too, which the JDK does not skip.
      byte[] certificates =
          pem.replaceAll("(?s)-----BEGIN (?!CERTIFICATE-).*?-----END [^-]*-----", "")
              .getBytes(UTF_8);
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      for (Certificate one :
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(certificates))) {
        store.setCertificateEntry("ca" + store.size(), one);
      }
      cluster.check(store.size() > 0, NO_AUTHORITY);
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      // Given the PEM text itself, Vert.x would hash all of it for each request.
      return TrustOptions.wrap(trust);
    } catch (GeneralSecurityException | IOException e) {
      throw cluster.refusal(NO_AUTHORITY);
    }
  }

  private void impersonate(KubeconfigEntry user) {
    Stream.of("as-uid", "as-groups", "as-user-extra")
        .forEach(key -> user.check(user.has("as") || !user.has(key), key + " needs as"));
    headers.put(
        "impersonate-user", user.has("as") ? texts(List.of(user.fields().path("as"))) : List.of());
    headers.put("impersonate-uid", user.has("as-uid") ? List.of(user.text("as-uid")) : List.of());
    headers.put("impersonate-group", texts(user.list("as-groups")));
    KubeconfigEntry extra = user.part("as-user-extra");
    for (String key : extra.fields().propertyNames()) {
      headers.put(
          "impersonate-extra-" + Urls.escape(key).toLowerCase(Locale.ROOT), texts(extra.list(key)));
    }
    headers.values().removeIf(List::isEmpty);
    headers.values().stream()
        .flatMap(List::stream)
        .forEach(
            value ->
                user.check(
                    value.matches("[^\\x00-\\x1f\\x7f]*"),
                    "a value of as, or of a field like it, has a line break"));
  }

  /** Go sends a header in UTF-8, and Netty sends the low byte of each character. */
  private static List<String> texts(List<JsonNode> values) {
    return values.stream()
        .map(value -> new String(value.asString("").getBytes(UTF_8), ISO_8859_1))
        .toList();
  }
}
