package openbao.spec;

import host.Field;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import util.Json;

/**
 * A spec that passed every check, with its defaults filled in.
 *
 * @param port 0 for a leased one
 * @param onOperatorsAddress whether it also listens where the operator's config says
 * @param postgresUrl null for Raft
 * @param tls null for a certificate from the server's own CA
 * @param log null for the file in the server's directory
 */
public record ServerSpec(
    Path executable,
    IPAddress ip,
    int port,
    boolean onOperatorsAddress,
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

  /** A server with nothing declared, on loopback alone. */
  public static ServerSpec plain(Path executable) {
    return new ServerSpec(
        executable,
        new IPAddressString(LOOPBACK).getAddress(),
        0,
        false,
        1,
        1,
        "Never",
        null,
        null,
        false,
        null,
        Duration.ZERO,
        List.of(),
        new Declarations(new Field("spec", Json.object()), false, List.of()));
  }

  public boolean usesRaft() {
    return postgresUrl == null;
  }

  /** The IP at which Tenure reaches the server. */
  public String dialHost() {
    return ip.isAnyLocal() ? LOOPBACK : ip.toCanonicalString();
  }
}
