package openbao.spec;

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
public record ServerSpec(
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

  public static final String LOOPBACK = "127.0.0.1";

  /** A listener's certificate, its key, and the CA that verifies it. */
  public record TlsFiles(Path certificate, Path key, Path authority) {}

  public boolean usesRaft() {
    return postgresUrl == null;
  }

  /** The IP at which Tenure reaches the server. */
  public String dialHost() {
    return ip.isAnyLocal() ? LOOPBACK : ip.toCanonicalString();
  }
}
