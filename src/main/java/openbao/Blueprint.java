package openbao;

import inet.ipaddr.IPAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A spec that passed every check, with its defaults filled in.
 *
 * @param port 0 for a leased one
 * @param postgresUrl null for Raft
 * @param tls null for a certificate from the server's own CA
 * @param log null for the file in the server's directory
 */
public record Blueprint(
    Path executable,
    IPAddress ip,
    int port,
    long shares,
    long threshold,
    String restartPolicy,
    @Nullable String postgresUrl,
    @Nullable TlsFiles tls,
    boolean clientCertOptional,
    @Nullable Path log,
    Duration tidyInterval,
    List<String> warnings,
    Declarations declared) {

  static final String LOOPBACK = "127.0.0.1";

  /** A listener's certificate, its key, and the CA that verifies it. */
  public record TlsFiles(Path certificate, Path key, Path authority) {}

  /** The IP at which Tenure reaches the server. */
  String dialHost() {
    return ip.isAnyLocal() ? LOOPBACK : ip.toCanonicalString();
  }
}
