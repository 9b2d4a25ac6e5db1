package support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import kube.kcp.Kcp;
import plane.Admin;
import plane.Programs;
import plane.Server;
import standin.Shards;
import standin.StandIn;
import testkit.KcpTestWorld.Platform;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.PrivateFiles;

/**
 * A real kcp with two shards, a cache server and a front-proxy, on loopback. kcp's own test server
 * lays that out, but ends when a shard does. So its programs are started again here, with the
 * command lines that it gave them. Its ports are fixed, so a lock lets one machine run one at a
 * time.
 */
final class RealShards implements Shards, AutoCloseable {
  private static final String PROGRAM = "sharded-test-server";
  private static final String PROXY = "https://127.0.0.1:6443";
  private static final String TOKEN = UUID.randomUUID().toString();

  private static final File LOCK = new File("/tmp/tenure-real-shards.lock");

  private final Path directory = Files.createTempDirectory("tenure-shards");
  private final FileChannel lock;
  private final Map<String, List<String>> commands = new HashMap<>();
  private final Map<String, Server> running = new HashMap<>();
  private final Map<Integer, String> addresses = new HashMap<>();
  private final Admin admin;
  private final Admin operator;

  static boolean available() {
    return Stream.of(PROGRAM, "kcp", "kcp-front-proxy", "cache-server")
        .allMatch(program -> Programs.onPath(program).isPresent());
  }

  /** Waits until no other JVM runs shards, and starts these. */
  static RealShards open() {
    try {
      return new RealShards();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private RealShards() throws IOException {
    if (LOCK.createNewFile()) {
      LOCK.setWritable(true, false);
    }
    lock = FileChannel.open(LOCK.toPath(), StandardOpenOption.WRITE);
    try {
      lock.lock();
      layOut();
      admin = new Admin(adminKubeconfig());
      restore();
      operator = new Admin(KcpWorld.withToken(adminKubeconfig(), TOKEN, operatorKubeconfig()));
    } catch (IOException | RuntimeException e) {
      stop(); // The directory stays, since the failure names a log in it.
      throw e;
    }
  }

  private void layOut() throws IOException {
    Path tokens = Files.writeString(directory.resolve("tokens.csv"), TOKEN + ",user,1\n");
    List<String> command =
        List.of(
            "env",
            "NO_GORUN=1",
            PROGRAM,
            "--number-of-shards=2",
            "--quiet",
            "--work-dir-path=" + directory,
            "--proxy-token-auth-file=" + tokens,
            "--shard-feature-gates=LogicalClusterMigration=true");
    try (Server layout = Server.start(command, directory.resolve("layout.log"), directory)) {
      List<ProcessHandle> programs = new ArrayList<>();
      try {
        layout.awaitReady(() -> Files.exists(directory.resolve(".kcp/ready-to-test")));
      } finally {
        programs.addAll(layout.handle().children().toList());
        for (ProcessHandle program : programs) {
          String line = Files.readString(Path.of("/proc", "" + program.pid(), "cmdline"));
          commands.put(roleOf(line), List.of(line.split("\0")));
        }
        layout.kill();
        programs.forEach(ProcessHandle::destroyForcibly);
        programs.forEach(program -> program.onExit().join());
      }
    }
    Path mapping = directory.resolve(".kcp-front-proxy/mapping.yaml");
    ArrayNode routes = YAMLMapper.shared().readTree(mapping).asArray();
    routes.add(routes.get(routes.size() - 1).deepCopy().asObject().put("path", "/services/"));
    YAMLMapper.shared().writeValue(mapping, routes);
  }

  Platform platform() {
    return new Platform(adminKubeconfig(), operatorKubeconfig(), admin);
  }

  Admin operator() {
    return operator;
  }

  private Path adminKubeconfig() {
    return directory.resolve(".kcp/admin.kubeconfig");
  }

  private Path operatorKubeconfig() {
    return directory.resolve("operator.kubeconfig");
  }

  @Override
  public String shardUrl(int shard) {
    return addresses.getOrDefault(shard, "https://127.0.0.1:" + (6444 + shard));
  }

  @Override
  public void stopShard(int shard) {
    running.remove(StandIn.SHARD_NAMES.get(shard)).kill();
  }

  @Override
  public void startShard(int shard) {
    start(
        StandIn.SHARD_NAMES.get(shard),
        "--shard-virtual-workspace-url=" + shardUrl(shard),
        "--token-auth-file=" + directory.resolve("tokens.csv"));
  }

  @Override
  public void changeAddress(int shard) {
    move(shard, "https://localhost:" + (6444 + shard));
  }

  /** kcp's own migration, which is not held up halfway. */
  @Override
  public Runnable beginMigration(String path) {
    String parent = Kcp.at(PROXY, path.substring(0, path.lastIndexOf(':')));
    String workspace = parent + Kcp.WORKSPACE.path("") + path.replaceAll(".*:", "/");
    String yaml =
        """
        apiVersion: apis.kcp.io/v1alpha2
        kind: APIBinding
        metadata: {name: migration}
        spec: {reference: {export: {path: root, name: migration.kcp.io}}}
        ---
        apiVersion: migration.kcp.io/v1alpha1
        kind: LogicalClusterMigration
        metadata: {name: move}
        spec: {logicalCluster: "%s", destinationShard: shard-1}
        """
            .formatted(admin.find(workspace).orElseThrow().at("/spec/cluster").asString());
    List<ObjectNode> manifests = Admin.manifests(yaml);
    manifests.forEach(manifest -> admin.create(parent, manifest));
    String migration = admin.collection(parent, manifests.get(1)) + "/move";
    return () ->
        admin.waitUntil(
            "the migration",
            () ->
                admin
                    .find(migration)
                    .orElseThrow()
                    .at("/status/phase")
                    .asString("")
                    .equals("Completed"));
  }

  @Override
  public void routeThroughProxy() {
    move(0, PROXY);
  }

  /** Undoes what a test did, and waits until all answers. */
  void restore() {
    for (int shard : Set.copyOf(addresses.keySet())) {
      addresses.remove(shard);
      stopShard(shard);
    }
    start("cache");
    startShard(0);
    startShard(1);
    awaitShards();
    start(
        "proxy",
        "--service-account-key-file=" + directory.resolve(".kcp/service-account.crt"),
        "--service-account-lookup=false");
    admin.waitUntil("the proxy", () -> admin.answers(admin.api().server() + Kcp.SHARD.path("")));
  }

  @Override
  public void close() throws IOException {
    stop();
    admin.close();
    operator.close();
    PrivateFiles.delete(directory);
  }

  private void stop() throws IOException {
    running.values().forEach(Server::kill);
    lock.close();
  }

  private void move(int shard, String address) {
    stopShard(shard);
    addresses.put(shard, address);
    startShard(shard);
    awaitShards();
  }

  private void awaitShards() {
    for (int shard = 0; shard < StandIn.SHARDS; shard++) {
      String url = "https://127.0.0.1:" + (6444 + shard) + "/readyz";
      admin.waitUntil(url, () -> admin.answers(url));
    }
  }

  private void start(String role, String... more) {
    List<String> command = Stream.concat(commands.get(role).stream(), Stream.of(more)).toList();
    running.computeIfAbsent(
        role, any -> Server.start(command, directory.resolve(role + ".log"), directory));
  }

  private static String roleOf(String commandLine) {
    return StandIn.SHARD_NAMES.stream()
        .filter(name -> commandLine.contains("--shard-name=" + name))
        .findAny()
        .orElse(commandLine.contains("--mapping-file") ? "proxy" : "cache");
  }
}
