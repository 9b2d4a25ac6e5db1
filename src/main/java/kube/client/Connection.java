package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;
import util.Urls;

/**
 * The API server's address and the credentials for it at one moment. Loading reads files and may
 * run a credential plugin, so it belongs on a worker.
 */
public final class Connection {
  private static final String NO_SERVER = "https://kubernetes.default.svc/";

  private static final Pattern CERTIFICATE =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----");

  private final @Nullable Path kubeconfig;
  private final String server;
  private final Map<String, List<String>> headers = new HashMap<>();
  private final ClientSSLOptions tls;
  private final String certificate;

  private Connection(@Nullable Path kubeconfig, Config config)
      throws IOException, GeneralSecurityException {
    this.kubeconfig = kubeconfig;
    server = config.getMasterUrl().replaceAll("/+$", "");
    AuthInfo user = userOf(config);
    String token = token(config, user);
    if (token != null) {
      headers.put("authorization", List.of("Bearer " + token.strip()));
    }
    impersonate(user);
    String file = config.getClientCertFile();
    certificate =
        file != null
            ? Files.readString(Path.of(file))
            : requireNonNullElse(config.getClientCertData(), "");
    tls = new ClientSSLOptions().setUseAlpn(true);
    tls.setHostnameVerificationAlgorithm(config.isDisableHostnameVerification() ? "" : "HTTPS");
    if (config.isTrustCerts()) {
      tls.setTrustAll(true);
    } else if (config.getCaCertData() != null || config.getCaCertFile() != null) {
      tls.setTrustOptions(authority(config));
    }
    if (!certificate.isEmpty()) {
      tls.setKeyCertOptions(KeyCertOptions.wrap((X509KeyManager) SSLUtils.keyManagers(config)[0]));
    }
  }

  /**
   * Reads a kubeconfig file; with null, the usual ones or else the pod's service account.
   *
   * @throws IllegalArgumentException with one line that says what to do
   */
  public static Connection load(@Nullable Path kubeconfig) {
    if (kubeconfig != null && !Files.isRegularFile(kubeconfig)) {
      throw new IllegalArgumentException("the kubeconfig " + kubeconfig + " does not exist");
    }
    String source = kubeconfig == null ? "the kubeconfig" : "the kubeconfig " + kubeconfig;
    Connection connection;
    try {
      connection =
          new Connection(
              kubeconfig,
              kubeconfig == null
                  ? Config.autoConfigure(null)
                  : Config.fromKubeconfig(kubeconfig.toFile()));
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(source + " has credentials that cannot be used: " + e, e);
    } catch (RuntimeException e) {
      // A parser's message quotes the file, which holds secrets.
      throw new IllegalArgumentException(source + " cannot be read; try `kubectl config view`");
    }
    if (NO_SERVER.equals(connection.server + "/")) {
      throw new IllegalArgumentException(
          "no API server is configured: pass --kubeconfig or set KUBECONFIG to a file with a"
              + " current context, or try `tenure sandbox`");
    }
    return connection;
  }

  /** The server's URL, without a final slash. */
  public String server() {
    return server;
  }

  Connection reload() {
    return load(kubeconfig);
  }

  /** Who we are, and whom we act as. */
  Map<String, List<String>> headers() {
    return headers;
  }

  ClientSSLOptions tls() {
    return tls;
  }

  boolean hasSameCertificate(Connection other) {
    return certificate.equals(other.certificate);
  }

  /** Only the kubeconfig's CA is trusted; fabric8's trust managers would add the system's. */
  private static TrustOptions authority(Config config)
      throws IOException, GeneralSecurityException {
    String data = config.getCaCertData();
    byte[] pem =
        data != null
            ? Base64.getMimeDecoder().decode(data)
            : Files.readAllBytes(Path.of(config.getCaCertFile()));
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    // A bundle may hold keys and comments too.
    for (Matcher each = CERTIFICATE.matcher(new String(pem, UTF_8)); each.find(); ) {
      InputStream one = new ByteArrayInputStream(each.group().getBytes(UTF_8));
      store.setCertificateEntry(
          "ca" + store.size(), CertificateFactory.getInstance("X.509").generateCertificate(one));
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    // Given the PEM text itself, Vert.x would hash all of it for each request.
    return TrustOptions.wrap(trust);
  }

  private void impersonate(AuthInfo user) {
    if (user.getAs() != null) {
      headers.put("impersonate-user", List.of(user.getAs()));
    }
    if (user.getAsUid() != null) {
      headers.put("impersonate-uid", List.of(user.getAsUid()));
    }
    if (!user.getAsGroups().isEmpty()) {
      headers.put("impersonate-group", user.getAsGroups());
    }
    user.getAsUserExtra()
        .forEach(
            (key, values) ->
                headers.put(
                    "impersonate-extra-" + Urls.escape(key).toLowerCase(Locale.ROOT), values));
  }

  private static @Nullable String token(Config config, AuthInfo user) throws IOException {
    String token =
        config.getOauthToken() != null ? config.getOauthToken() : config.getAutoOAuthToken();
    return token != null || user.getTokenFile() == null
        ? token
        : Files.readString(
            config.getFileWithAuthInfo().toPath().resolveSibling(user.getTokenFile()));
  }

  /** The kubeconfig's current user, whose token file and impersonation fabric8 does not read. */
  private static AuthInfo userOf(Config config) {
    File source = config.getCurrentContext() == null ? null : config.getFileWithAuthInfo();
    if (source == null) {
      return new AuthInfo();
    }
    String name = config.getCurrentContext().getContext().getUser();
    return KubeConfigUtils.parseConfig(source).getUsers().stream()
        .filter(named -> named.getName().equals(name) && named.getUser() != null)
        .map(NamedAuthInfo::getUser)
        .findFirst()
        .orElseGet(AuthInfo::new);
  }
}
