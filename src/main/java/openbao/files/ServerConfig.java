package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import api.HostProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import openbao.client.BaoEndpoint;
import openbao.spec.Declarations;
import openbao.spec.ServerSpec;
import settings.Address;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;
import util.PrivateFiles;

/**
 * What it takes to start a server and to reach it, once its files are in place.
 *
 * @param process the spec under which the supervisor runs it
 */
public record ServerConfig(HostProcess.Spec process, BaoEndpoint endpoint) {
  /** With a server's name, the name of its HostProcess. */
  public static final String CHILD_PREFIX = "bao-";

  private static final String CONFIG = "config.json";
  private static final String SERVER_LEAF = "tls/server";

  /** The ports of the API and of Raft. */
  public record ListenPorts(int api, int cluster) {}

  /**
   * Brings the certificates, the data folder and the config up to date. This blocks.
   *
   * @param bootstrapped until then a client certificate is always demanded, because {@code
   *     sys/init} needs no token
   */
  public static ServerConfig prepare(
      ServerFiles files, ServerSpec spec, ListenPorts ports, boolean bootstrapped, Instant now)
      throws IOException {
    Authority authority = new Authority(files, now);
    String own =
        authority.leaf(
            SERVER_LEAF, CHILD_PREFIX + files.name(), ServerSpec.LOOPBACK, spec.dialHost());
    Path ca = files.resolve(Authority.certificate(ServerFiles.AUTHORITY));
    ServerSpec.TlsFiles tls =
        requireNonNullElse(
            spec.tls(),
            new ServerSpec.TlsFiles(
                files.resolve(Authority.certificate(SERVER_LEAF)),
                files.resolve(Authority.key(SERVER_LEAF)),
                ca));
    BaoEndpoint endpoint =
        new BaoEndpoint(
            new Address(spec.dialHost(), ports.api()),
            certificatesIn(tls.authority()),
            authority.leaf(ServerFiles.CORE_LEAF, Declarations.CORE_COMMON_NAME),
            files.read(Authority.key(ServerFiles.CORE_LEAF)));
    String cluster = ServerSpec.LOOPBACK + ":" + ports.cluster();
    ObjectNode config =
        Json.object()
            .put("ui", false)
            .put("disable_mlock", true)
            .put("api_addr", endpoint.url())
            .put("cluster_addr", "https://" + cluster);
    ObjectNode listener =
        config
            .withObject("/listener/tcp")
            .put("address", new Address(spec.ip().toCanonicalString(), ports.api()).toString())
            .put("cluster_address", cluster)
            .put("tls_cert_file", tls.certificate().toString())
            .put("tls_key_file", tls.key().toString());
    if (!spec.clientCertOptional() || !bootstrapped) {
      listener
          .put("tls_client_ca_file", ca.toString())
          .put("tls_require_and_verify_client_cert", true);
    }
    if (spec.usesRaft()) {
      files.checkStorage();
      config
          .withObject("/storage/raft")
          .put("path", PrivateFiles.directory(files.resolve(ServerFiles.DATA)).toString())
          .put("node_id", files.name())
          .put("performance_multiplier", "1");
    } else {
      config.put("disable_clustering", true);
      config.withObject("/storage/postgresql").put("connection_url", spec.postgresUrl());
    }
    String text = config.toPrettyString();
    if (!files.has(CONFIG) || !files.read(CONFIG).equals(text)) {
      files.write(CONFIG, text.getBytes(UTF_8));
    }
    String served = spec.tls() == null ? own : Files.readString(tls.certificate());
    return new ServerConfig(
        process(files, spec, Digests.shortSha256(text + served + authority.pem())), endpoint);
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

  private static HostProcess.Spec process(ServerFiles files, ServerSpec spec, String restartKey) {
    ObjectNode process =
        Json.object()
            .put("unit", CHILD_PREFIX + files.name() + ".service")
            .put("placement", "supervisor")
            .put("exec", spec.executable().toString())
            .put("workDir", files.directory().toString())
            .put("restartPolicy", spec.restartPolicy())
            .put("restartKey", restartKey);
    process.putArray("argv").add("server").add("-config").add(files.resolve(CONFIG).toString());
    process.putObject("stop").put("signal", "SIGTERM").put("graceSeconds", 15);
    String log = requireNonNullElse(spec.log(), files.resolve("server.log")).toString();
    process.putObject("output").put("stdout", log).put("stderr", log).put("capBytes", 64 << 20);
    return Json.MAPPER.treeToValue(process, HostProcess.Spec.class);
  }
}
