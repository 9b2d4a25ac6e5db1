package openbao.spec;

import static java.util.Objects.requireNonNull;

import host.Field;
import host.StatusException;
import inet.ipaddr.HostName;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import io.vertx.core.net.HostAndPort;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.stream.Stream;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import settings.Address;
import settings.OpenBaoSettings;
import settings.Settings;
import settings.text.Names;
import tools.jackson.databind.JsonNode;

/** Checks a server's spec against the operator's config. Safe from any thread. */
public final class SpecReader {
  private static final int MAX_NAME = 48;

  private final Settings settings;
  private final OpenBaoSettings config;
  private String checksumOf = "";
  private String checksum = "";

  public SpecReader(Settings settings) {
    this.settings = settings;
    config = settings.openbao();
  }

  /** Whether the workspace may have servers at all. */
  public boolean allows(Workspace workspace) {
    return config.executable() != null && workspace.matches(config.workspaces());
  }

  public void checkAllowed(Workspace workspace) {
    if (!allows(workspace)) {
      throw new StatusException(
          StatusException.NOT_ALLOWED,
          "the operator's openbao.executable and openbao.workspaces allow no server here");
    }
  }

  /**
   * Checks a server's whole spec. This blocks, since host paths are resolved.
   *
   * @throws StatusException naming the field
   */
  public ServerSpec read(Workspace workspace, String name, JsonNode json) throws IOException {
    new Field("metadata.name", json)
        .check(
            Names.isDnsLabel(name) && name.length() <= MAX_NAME,
            "must be a DNS label of at most " + MAX_NAME + " characters");
    checkAllowed(workspace);
    Field spec = new Field("spec", json);
    boolean trusted = workspace.matches(config.trustedWorkspaces());
    Field plugins = spec.get("plugins");
    plugins.supportIf(!plugins.isSet());
    Path executable = executable(spec);
    Address listen = listen(spec.get("listen").or(ServerSpec.LOOPBACK + ":0"), trusted);
    long shares = spec.get("init").get("shares").or(1).number(1, 16);
    Field tidy = spec.get("tidy").get("interval").or("6h");
    tidy.check(tidy.seconds() >= 60, "must be at least 1m");
    Field postgres = spec.get("storage").get("postgres");
    ServerSpec.TlsFiles tls = tls(spec.get("tls"), trusted);
    return new ServerSpec(
        executable,
        new IPAddressString(listen.host()).getAddress(),
        listen.port(),
        !spec.get("listen").isSet() && tls == null,
        shares,
        spec.get("init").get("threshold").or(1).number(Math.min(shares, 2), shares),
        spec.get("restartPolicy").or("OnFailure").oneOf("OnFailure", "Always", "Never"),
        postgres.isSet() ? postgresUrl(postgres, trusted) : null,
        tls,
        spec.get("tls").get("clientCertOptional").flag(),
        spec.get("log").isSet() ? hostPath(spec.get("log"), trusted) : null,
        Duration.ofSeconds(tidy.seconds()),
        Stream.of("unit", "slice", "after", "wants")
            .map(spec::get)
            .filter(Field::isSet)
            .map(field -> field.place() + " is ignored")
            .toList(),
        new Declarations(spec, trusted, config.discoveryURLs()));
  }

  private Path executable(Field spec) throws IOException {
    Path executable = requireNonNull(config.executable());
    Field exec = spec.get("exec").or(executable.toString());
    exec.allowIf(exec.text().equals(executable.toString()), "is not the operator's executable");
    Field asset = spec.get("asset");
    asset.allowIf(
        !asset.isSet()
            || (asset.get("name").text().equals("bao")
                && (!asset.get("sha256").isSet()
                    || asset.get("sha256").text().equalsIgnoreCase(checksum(executable)))),
        "must have the name bao and, if any, the SHA-256 of the operator's executable");
    return executable;
  }

  /** Remembered, so that a tenant's edits cannot make the host read the file again and again. */
  private synchronized String checksum(Path executable) throws IOException {
    String version = Files.getLastModifiedTime(executable) + " " + Files.size(executable);
    if (!version.equals(checksumOf)) {
      try (DigestInputStream in =
          new DigestInputStream(
              Files.newInputStream(executable), MessageDigest.getInstance("SHA-256"))) {
        in.transferTo(OutputStream.nullOutputStream());
        checksum = HexFormat.of().formatHex(in.getMessageDigest().digest());
        checksumOf = version;
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("every JVM has SHA-256", e);
      }
    }
    return checksum;
  }

  private Address listen(Field field, boolean trusted) {
    HostAndPort given = HostAndPort.parseAuthority(field.text(), -1);
    IPAddress ip = given == null ? null : new HostName(given.host()).asAddress();
    field.check(
        ip != null && !ip.isMultiple() && requireNonNull(given).port() >= 0,
        "must be an IP and a port, such as 127.0.0.1:0");
    String host = requireNonNull(ip).toCanonicalString();
    int port = requireNonNull(given).port();
    field.allowIf(
        trusted || (host.equals(ServerSpec.LOOPBACK) && port == 0),
        "must be 127.0.0.1:0 unless the workspace is trusted");

    return new Address(host, port);
  }

  private String postgresUrl(Field postgres, boolean trusted) throws IOException {
    return "postgres:///%s?host=%s&user=%s"
        .formatted(
            Declarations.escape(postgres.get("database").required().text()),
            Declarations.escape(hostPath(postgres.get("socketDir"), trusted).toString()),
            Declarations.escape(postgres.get("user").required().text()));
  }

  private ServerSpec.@Nullable TlsFiles tls(Field tls, boolean trusted) throws IOException {
    if (Stream.of("certFile", "keyFile", "caFile").map(tls::get).noneMatch(Field::isSet)) {
      return null;
    }
    return new ServerSpec.TlsFiles(
        hostPath(tls.get("certFile"), trusted),
        hostPath(tls.get("keyFile"), trusted),
        hostPath(tls.get("caFile"), trusted));
  }

  private Path hostPath(Field field, boolean trusted) throws IOException {
    field.required().allowIf(trusted, "needs a trusted workspace");
    field.check(field.text().startsWith("/"), "must be an absolute path");
    Path given = Path.of(field.text());
    field.allowIf(
        Files.exists(given) || !Files.isSymbolicLink(given), "is a link that leads nowhere");
    Path real = resolved(given);
    boolean listed = false;
    for (Path root : config.hostPaths()) {
      listed |= real.startsWith(resolved(root));
    }
    field.allowIf(
        listed && !real.startsWith(resolved(settings.stateDirectory())),
        "must lie under openbao.hostPaths and outside the state directory");
    return real;
  }

  /** Follows the links in as much of the path as exists. */
  private static Path resolved(Path path) throws IOException {
    Path parent = path.getParent();
    return parent == null || Files.exists(path)
        ? path.toRealPath()
        : resolved(parent).resolve(path.getFileName()).normalize();
  }
}
