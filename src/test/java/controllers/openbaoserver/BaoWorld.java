package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Condition;
import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kube.Kind;
import openbao.BaoUser;
import openbao.LocalServer;
import support.Commands;
import support.GuideBlock;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

/** A world in which servers may run. It ends their processes, which outlive the operator. */
public final class BaoWorld {
  public static final String SIGNING = "spec: {declared: {identityOIDC: {key: guests}}}";

  /** What a token of either server looks like. */
  static final String TOKEN = "\\b(hvs|s)\\.[A-Za-z0-9_-]{24}";

  private final World world;

  /** Below the ports that the system hands out, and away from those of other worlds. */
  final int firstPort = 10_000 + 40 * ThreadLocalRandom.current().nextInt(240);

  private final int ports;

  public BaoWorld(World world) {
    this(world, 40);
  }

  /** Each server takes two ports. */
  public BaoWorld(World world, int ports) {
    this.ports = ports;
    this.world = world;
    Runnable killAll = () -> processes().forEach(ProcessHandle::destroyForcibly);
    Thread onInterrupt = new Thread(killAll);
    Runtime.getRuntime().addShutdownHook(onInterrupt);
    world.closing(
        () -> {
          killAll.run();
          Runtime.getRuntime().removeShutdownHook(onInterrupt);
          eventually(() -> assertThat(processes()).isEmpty());
        });
  }

  /** Tenure's config, with more keys for its {@code openbao} section. */
  public String config(String openbao) {
    ObjectNode section =
        world.yaml(
            "{executable: '%s', workspaces: ['$root:*'], probeInterval: 300ms, syncInterval: 2s}"
                .formatted(LocalServer.executable()));
    return """
        controllers: [portlease, hostprocess, openbaoserver, guestidentitygrant]
        http: {listen: '127.0.0.1:0'}
        ports: {pools: [{first: %d, last: %d}]}
        openbao: %s
        """
        .formatted(firstPort, firstPort + ports - 1, section.setAll(world.yaml(openbao)));
  }

  /** The folder for the servers of a namespace, which is made if it does not exist. */
  Path home(String workspace) {
    world.workspace(workspace);
    String namespace =
        world.collection(workspace, Kind.of(ConfigMap.class)).replace("/configmaps", "");
    String uid = world.admin().find(namespace).orElseThrow().at("/metadata/uid").asString();
    return world.directory().resolve("state/openbaoservers").resolve(uid);
  }

  /** The live servers whose config lies in this world's own directory. */
  public List<ProcessHandle> processes() {
    String config = "server -config " + world.directory() + "/";
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().commandLine().orElse("").contains(config))
        .toList();
  }

  /** Waits until the status of the present generation passes, and returns it. */
  public OpenBaoStatus until(String workspace, String name, Consumer<OpenBaoStatus> assertions) {
    AtomicReference<OpenBaoStatus> passed = new AtomicReference<>();
    eventually(
        () -> {
          OpenBaoServer server = world.get(workspace, OpenBaoServer.class, name);
          assertThat(server.status().observedGeneration()).isEqualTo(server.generation());
          assertions.accept(server.status());
          passed.set(server.status());
        });
    return passed.get();
  }

  /** Waits until the workspace's server {@code main} is Ready and in sync. */
  public OpenBaoStatus ready(String workspace) {
    return until(
        workspace,
        "main",
        status ->
            assertThat(Stream.of("Ready", "Initialized", "Unsealed", "Synced", "UpToDate"))
                .as(status.message())
                .allMatch(
                    type ->
                        Condition.find(status.conditions(), type)
                            .filter(Condition::holds)
                            .isPresent()));
  }

  /** Waits until a condition of the workspace's server {@code main} has this reason. */
  public OpenBaoStatus showing(String workspace, String type, String reason) {
    return until(
        workspace,
        "main",
        status ->
            assertThat(reason(status.conditions(), type))
                .as("%s", status.conditions())
                .isEqualTo(reason));
  }

  /** Runs {@code tenure openbao} on a config, and gives its exit code and then its output. */
  public String command(String config, Object... arguments) throws IOException {
    Path file = write(config);
    return Commands.tenure(
        Stream.of(Stream.of("openbao"), Stream.of(arguments), Stream.of("--config", file))
            .flatMap(part -> part)
            .toArray());
  }

  /** The same for a command of the runbook, in which some words are replaced with the test's. */
  String follow(String config, GuideBlock block, Map<String, ?> replacements) throws IOException {
    Map<String, Object> ours = new HashMap<>(replacements);
    ours.put("tenure.yaml", write(config));
    assertThat(block.words()).startsWith("tenure").containsAll(ours.keySet());
    return Commands.tenure(
        block.words().stream().skip(1).map(word -> ours.getOrDefault(word, word)).toArray());
  }

  private Path write(String config) throws IOException {
    return Files.writeString(
        world.directory().resolve("tenure.yaml"), world.settings(config).toYaml());
  }

  /** Ends every server at once, as the loss of the host would. */
  public void killAll() {
    processes().forEach(ProcessHandle::destroyForcibly);
    eventually(() -> assertThat(processes()).isEmpty());
  }

  public OpenBaoStatus failed(String workspace, String name, String message) {
    return until(
        workspace,
        name,
        status -> {
          assertThat(status.message()).startsWith(message);
          assertThat(status.phase()).isEqualTo("Failed");
        });
  }

  /** Waits until the server is Ready in a later process than this one. */
  public OpenBaoStatus restarted(String workspace, OpenBaoStatus before) {
    until(
        workspace,
        "main",
        now -> assertThat(now.runtime().instance()).isNotEqualTo(before.runtime().instance()));
    return ready(workspace);
  }

  /** Kills one of this world's servers. */
  public void kill(OpenBaoStatus server) {
    processes().stream()
        .filter(process -> process.pid() == server.runtime().pid())
        .findAny()
        .orElseThrow()
        .destroyForcibly();
  }

  public BaoUser admin(OpenBaoStatus server) {
    OpenBaoStatus.Refs refs = server.refs();
    return user(server, refs.clientCert(), refs.clientKey())
        .login(refs.certAuthMount(), refs.certAuthRole());
  }

  /** Someone with the certificate and key that these references name. */
  public BaoUser user(OpenBaoStatus server, String certificate, String key) {
    return BaoUser.of(
        world.vertx(), server.address(), server.caBundle(), read(certificate), read(key));
  }

  /** Creates a grant for a guest, with more fields for its spec. */
  public void grant(String workspace, String name, String guest, String more) {
    ObjectNode spec =
        world.yaml(
            "{computeVMRef: {name: %s}, entity: guest-%s, api: artifact-store, actx: team-blue}"
                .formatted(guest, guest));
    world.create(
        workspace, GuestIdentityGrant.class, name, "spec: " + spec.setAll(world.yaml(more)));
  }

  /** Waits until a grant's {@code Applied} condition has this reason. */
  public GuestIdentityGrant.Status granted(String workspace, String name, String reason) {
    AtomicReference<GuestIdentityGrant.Status> passed = new AtomicReference<>();
    eventually(
        () -> {
          GuestIdentityGrant grant = world.get(workspace, GuestIdentityGrant.class, name);
          assertThat(grant.status().observedGeneration()).isEqualTo(grant.generation());
          assertThat(reason(grant.status().conditions(), "Applied"))
              .as(grant.status().lastError())
              .isEqualTo(reason);
          passed.set(grant.status());
        });
    return passed.get();
  }

  public static String reason(List<Condition> conditions, String type) {
    return Condition.find(conditions, type).map(Condition::reason).orElse("");
  }

  public static Path file(String reference) {
    return Path.of(reference.substring("file:".length()));
  }

  public static Path directory(OpenBaoStatus server) {
    return file(server.refs().unsealKeys()).getParent();
  }

  public static String read(String reference) {
    try {
      return Files.readString(file(reference));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
