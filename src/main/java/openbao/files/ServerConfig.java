package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import api.HostProcess;
import host.cgroup.Confinement;
import host.process.ProcessPermit;
import inet.ipaddr.IPAddressString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.client.BaoEndpoint;
import openbao.spec.Declarations;
import openbao.spec.ServerSpec;
import org.jspecify.annotations.Nullable;
import settings.Address;
import settings.OpenBaoSettings;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;
import util.PrivateFiles;

/**
 * What it takes to start a server and to reach it, once its files are in place.
 *
 * @param process the spec under which the supervisor runs it
 * @param endpoint where Tenure reaches it
 * @param address the URL for everyone else
 * @param recovering whether it takes unseal keys for a root token, and so listens only for Tenure
 */
public record ServerConfig(
    HostProcess.Spec process,
    @Nullable Confinement confinement,
    BaoEndpoint endpoint,
    String address,
    boolean recovering) {

  /** With a server's name, the name of its HostProcess. */
  public static final String CHILD_PREFIX = "bao-";

  private static final String CONFIG = "config.json";
  private static final String SERVER_LEAF = "tls/server";
  private static final int MAX_REQUEST = 2 << 20;

  /** The server's cache counts entries, not bytes, and an entry can have 1 MiB. */
  private static final int CACHED_ENTRIES = 256;

  /** The ports of the API and of Raft. */
  public record ListenPorts(int api, int cluster) {}

  /**
   * Brings the certificates, the data folder and the config up to date. This blocks.
   *
   * @param bootstrapped until then a client certificate is always demanded, because {@code
   *     sys/init} needs no token
   */
  public static ServerConfig prepare(
      ServerFiles files,
      ServerSpec spec,
      HostProfile host,
      ListenPorts ports,
      boolean bootstrapped,
      Instant now)
      throws IOException {
    boolean recovering = files.has(Procedure.RECOVER.file());
    List<String> names = new ArrayList<>();
    if (spec.onOperatorsAddress()) {
      names.addAll(host.settings().names());
      names.add(
          new IPAddressString(host.settings().listen()).getAddress().isAnyLocal()
              ? ServerSpec.LOOPBACK
              : host.settings().listen());
    }
    names.addAll(List.of(spec.dialHost(), ServerSpec.LOOPBACK));
    Authority authority = new Authority(files, now);
    authority.server(SERVER_LEAF, CHILD_PREFIX + files.name(), names);
    authority.client(ServerFiles.CORE_LEAF, Declarations.CORE_COMMON_NAME, "");

    String address = "https://" + new Address(names.get(0), ports.api());
    ObjectNode config =
        Json.object()
            .put("ui", false)
            .put("disable_mlock", true)
            .put("cache_size", CACHED_ENTRIES)
            .put("api_addr", address)
            .put("cluster_addr", "https://" + ServerSpec.LOOPBACK + ":" + ports.cluster());
    ServerSpec.TlsFiles tls = tlsOf(files, spec);
    List<String> ips = listenIps(spec, host, recovering);
    for (int i = 0; i < ips.size(); i++) {
      ObjectNode listener =
          config
              .withArrayProperty("listener")
              .addObject()
              .putObject("tcp")
              .put("address", new Address(ips.get(i), ports.api()).toString())
              // Left out, this would be the next port on the listener's own address.
              .put("cluster_address", "127.0.0." + (i + 1) + ":" + ports.cluster())
              .put("max_request_size", MAX_REQUEST)
              .put("tls_cert_file", tls.certificate().toString())
              .put("tls_key_file", tls.key().toString());
      if (!spec.clientCertOptional() || !bootstrapped || recovering) {
        listener
            .put(
                "tls_client_ca_file",
                files.resolve(Authority.certificate(ServerFiles.AUTHORITY)).toString())
            .put("tls_require_and_verify_client_cert", true);
      }
      if (recovering && host.release().isOpenBao()) {
        listener.put("disable_unauthed_generate_root_endpoints", false);
      }
    }
    if (host.release().isOpenBao()) {
      config
          .putArray("audit")
          .addObject()
          .putObject("file")
          .putObject(AuditLog.DEVICE)
          .put("description", "Every request and answer")
          .putObject("options")
          .put("file_path", AuditLog.FILE);
    } else if (recovering) {
      config.putArray("enable_unauthenticated_access").add("generate-root");
    }
    addStorage(config, files, spec);

    String text = config.toPrettyString();
    if (!files.has(CONFIG) || !files.read(CONFIG).equals(text)) {
      files.write(CONFIG, text.getBytes(UTF_8));
    }
    String restartKey =
        Digests.shortSha256(
            text + Files.readString(tls.certificate()) + authority.pem() + host.digest());
    return new ServerConfig(
        process(files, spec, host.settings(), restartKey),
        new Confinement(host.settings().limits().cpuPercent(), host.diskBytes(), host.binary()),
        endpoint(files, spec, ports),
        address,
        recovering);
  }

  /**
   * The config of a server that goes on as its permit started it. It writes nothing, and blocks.
   */
  public static ServerConfig running(
      ServerFiles files, ServerSpec spec, ListenPorts ports, ProcessPermit permit)
      throws IOException {
    BaoEndpoint endpoint = endpoint(files, spec, ports);
    return new ServerConfig(
        permit.spec(),
        permit.confinement(),
        endpoint,
        advertised(files).orElse(endpoint.url()),
        false);
  }

  /** The address in the config that was last written. */
  static Optional<String> advertised(ServerFiles files) throws IOException {
    return Pattern.compile("\"api_addr\"\\s*:\\s*\"([^\"]+)\"")
        .matcher(files.has(CONFIG) ? files.read(CONFIG) : "")
        .results()
        .findFirst()
        .map(found -> found.group(1));
  }

  /** Loopback stays beside the operator's address, for Tenure and for programs on the host. */
  private static List<String> listenIps(ServerSpec spec, HostProfile host, boolean recovering) {
    String operators = host.settings().listen();
    if (recovering) {
      return List.of(spec.dialHost());
    } else if (!spec.onOperatorsAddress()) {
      return List.of(spec.ip().toCanonicalString());
    }
    return new IPAddressString(operators).getAddress().isAnyLocal()
        ? List.of(operators)
        : Stream.of(ServerSpec.LOOPBACK, operators).distinct().toList();
  }

  private static void addStorage(ObjectNode config, ServerFiles files, ServerSpec spec)
      throws IOException {
    if (!spec.usesRaft()) {
      config.put("disable_clustering", true);
      config.withObject("/storage/postgresql").put("connection_url", spec.postgresUrl());
      return;
    }
    files.checkStorage();
    // No follower needs old entries, and by default 10,000 of them stay, of up to 1 MiB each.
    config
        .withObject("/storage/raft")
        .put("path", PrivateFiles.directory(files.resolve(ServerFiles.DATA)).toString())
        .put("node_id", files.name())
        .put("performance_multiplier", "1")
        .put("trailing_logs", "16")
        .put("snapshot_threshold", "32")
        .put("snapshot_interval", "5s");
  }

  private static ServerSpec.TlsFiles tlsOf(ServerFiles files, ServerSpec spec) {
    return requireNonNullElse(
        spec.tls(),
        new ServerSpec.TlsFiles(
            files.resolve(Authority.certificate(SERVER_LEAF)),
            files.resolve(Authority.key(SERVER_LEAF)),
            files.resolve(Authority.certificate(ServerFiles.AUTHORITY))));
  }

  private static BaoEndpoint endpoint(ServerFiles files, ServerSpec spec, ListenPorts ports)
      throws IOException {
    return new BaoEndpoint(
        new Address(spec.dialHost(), ports.api()),
        certificatesIn(tlsOf(files, spec).authority()),
        files.read(Authority.certificate(ServerFiles.CORE_LEAF)),
        files.read(Authority.key(ServerFiles.CORE_LEAF)));
  }

  /** Status shows the bundle, so a key that shares its file must stay behind. */
  private static String certificatesIn(Path file) throws IOException {
    String bundle =
        Pattern.compile("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
            .matcher(Files.readString(file))
            .results()
            .map(found -> found.group() + "\n")
            .collect(Collectors.joining());
    if (bundle.isEmpty()) {
      throw new IOException(file + " holds no PEM certificate");
    }
    return bundle;
  }

  /** The seal's file is read where it lies, so that none of its secrets reaches the data disk. */
  private static HostProcess.Spec process(
      ServerFiles files, ServerSpec spec, OpenBaoSettings settings, String restartKey) {
    ObjectNode process =
        Json.object()
            .put("unit", CHILD_PREFIX + files.name() + ".service")
            .put("placement", "supervisor")
            .put("exec", spec.executable().toString())
            .put("workDir", files.directory().toString())
            .put("restartPolicy", spec.restartPolicy())
            .put("restartKey", restartKey);
    ArrayNode argv =
        process.putArray("argv").add("server").add("-config").add(files.resolve(CONFIG).toString());
    if (settings.sealConfig() != null) {
      argv.add("-config").add(settings.sealConfig().toString());
    }
    OpenBaoSettings.Limits limits = settings.limits();
    ArrayNode env = process.putArray("env");
    env.addObject().put("name", "GOMEMLIMIT").put("value", limits.memoryMiB() / 2 + "MiB");
    env.addObject().put("name", "GOMAXPROCS").put("value", "" + (limits.cpuPercent() + 99) / 100);
    process.putObject("limits").put("memoryMax", "" + ((long) limits.memoryMiB() << 20));
    process.putObject("stop").put("signal", "SIGTERM").put("graceSeconds", 15);
    String log = ServerLog.of(files, spec).file().toString();
    process.putObject("output").put("stdout", log).put("stderr", log).put("capBytes", 4 << 20);
    return Json.MAPPER.treeToValue(process, HostProcess.Spec.class);
  }
}
