package testkit;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import kube.Kind;
import org.awaitility.core.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

/**
 * One test's corner of a real control plane: a subtree of workspaces and a home namespace that no
 * other test shares. Workspaces are named relative to it, such as {@code acme} or {@code
 * acme:shop}; on Kubernetes, cluster-scoped objects are in {@code ""}. Calls block, so make them on
 * the test's thread. They are made as the administrator. Closing it stops what it started.
 */
public abstract class World implements AutoCloseable {
  /** How long {@link #eventually} waits: a minute, or {@code -Dtenure.patience} seconds. */
  public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("tenure.patience", 60));

  private static final Duration QUIET = Duration.ofMillis(500);

  private final String name =
      "t" + Long.toString(ThreadLocalRandom.current().nextLong(1L << 40), 36);
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final Map<Tenure, String> deployments = new ConcurrentHashMap<>();
  private final AtomicInteger instances = new AtomicInteger();
  private final Queue<String> writes = new ConcurrentLinkedQueue<>();
  private final Vertx vertx = LoopGuard.newVertx();
  private final Path directory;
  private @Nullable TestClock clock;

  protected World() {
    try {
      directory = Files.createTempDirectory(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The administrator's client, for Tenure's own tests. It is no API. */
  public abstract Admin admin();

  /** The kubeconfig of the operator's account, which has only the shipped roles. */
  public abstract Path operatorKubeconfig();

  /** The administrator's kubeconfig, for controllers of kinds that those roles do not cover. */
  public abstract Path adminKubeconfig();

  /** Makes sure that a workspace exists, is ready and binds every export; returns its identity. */
  public abstract String workspace(String relative);

  /** Starts to delete a workspace with all that is in it. */
  public abstract void deleteWorkspace(String relative);

  /** Sets a label on a workspace as its parent sees it; null removes it. */
  public abstract void labelWorkspace(String relative, String label, @Nullable String value);

  /** The URL of a kind's objects in a workspace. */
  public abstract String collection(String relative, Kind<?> kind);

  /** The URL of a kind's objects in the home namespace. */
  public abstract String home(Kind<?> kind);

  /** The config keys that select the provider, as YAML. */
  protected abstract String providerConfig();

  /** Creates those of the manifests that are for this world's kind of server. */
  protected abstract void install(List<ObjectNode> manifests);

  /** See {@link #account(Path, String...)}. */
  protected abstract Path account(List<ObjectNode> roles, List<String> workspaces);

  static boolean isKcps(JsonNode manifest) {
    return manifest.path("apiVersion").asString("").contains(".kcp.io/");
  }

  /** Writes a kubeconfig like another, whose current user has only this token. */
  public static Path withToken(Path like, String token, Path file) {
    JsonNode config = YAMLMapper.shared().readTree(like);
    config.path("users").forEach(user -> user.asObject().putObject("user").put("token", token));
    YAMLMapper.shared().writeValue(file, config);
    return file;
  }

  /** The name of this world's home namespace and of its top workspace. */
  public final String name() {
    return name;
  }

  /** The full path of a workspace, whether or not it exists. */
  public final String path(String relative) {
    return "root:" + name + ":" + relative;
  }

  /** A folder that is removed after the test. Its {@code state} is the state directory. */
  public final Path directory() {
    return directory;
  }

  /** The instance that this world's Tenures run on. It is closed after the test. */
  public final Vertx vertx() {
    return vertx;
  }

  /**
   * A clock to give to {@link Tenure#clock}. It starts at {@link TestClock#START}, while the server
   * stamps objects with the real time. Closing the world moves it until all has stopped.
   */
  public final TestClock clock() {
    if (clock == null) {
      clock = new TestClock();
    }
    return clock;
  }

  /**
   * The given YAML's settings, confined to this world. In it, {@code $root} is the world's path.
   */
  public final Settings settings(String yaml) {
    Settings given =
        Settings.parse(providerConfig() + "\n" + yaml.replace("$root", "root:" + name));
    return given
        .with("homeNamespace", name)
        .with("stateDir", requireNonNullElse(given.stateDir(), directory.resolve("state")))
        .with("workspaces", given.workspaces() == null ? List.of(path("*")) : given.workspaces());
  }

  /** A Tenure for this world that is not deployed yet, with the operator's credentials. */
  public final Tenure tenure(String yaml) {
    return new Tenure(vertx, settings(yaml), "tenure" + instances.incrementAndGet())
        .kubeconfig(operatorKubeconfig())
        .onWrite(writes::add);
  }

  /**
   * The kubeconfig of a new account with only your roles, and Tenure's Role in the home namespace.
   * Each Role of a YAML file or folder is bound in each of the workspaces, and each ClusterRole
   * everywhere; all else in it is ignored. On kcp, exports stand in for roles.
   */
  public final Path account(Path roles, String... workspaces) {
    return account(Admin.manifests(roles), List.of(workspaces));
  }

  /**
   * What this world's controllers have written since the last call, as {@link Tenure#onWrite} tells
   * it. It first waits until they have written nothing for half a second.
   */
  public final List<String> writes() {
    List<String> all = new ArrayList<>();
    await("the controllers to stop writing")
        .atMost(PATIENCE)
        .during(QUIET)
        .pollInSameThread()
        .until(
            () -> !all.addAll(Stream.generate(writes::poll).takeWhile(Objects::nonNull).toList()));
    return all;
  }

  /** Deploys a Tenure without waiting for it to be ready. */
  public final Tenure deploy(Tenure tenure) {
    deployments.put(tenure, vertx.deployVerticle(tenure).await());
    return tenure;
  }

  /** Deploys a Tenure and waits until it is ready. */
  public final Tenure start(Tenure tenure) {
    deploy(tenure);
    eventually(() -> assertThat(tenure.ready()).as("Tenure is ready").isTrue());
    return tenure;
  }

  /** The same for a Tenure with these settings and no controllers of yours. */
  public final Tenure start(String yaml) {
    return start(tenure(yaml));
  }

  /** Undeploys a Tenure, and waits until it has stopped. */
  public final void stop(Tenure tenure) {
    stopping(tenure).await();
  }

  /** Starts to undeploy a Tenure, without waiting for its running reconciles. */
  public final Future<Void> stopping(Tenure tenure) {
    return vertx.undeploy(deployments.remove(tenure));
  }

  /** Closes something after the test, once every Tenure has stopped, last first. */
  public final <C extends AutoCloseable> C closing(C resource) {
    resources.push(resource);
    return resource;
  }

  /**
   * Creates the CRDs, roles and whatever else a YAML file or folder holds, and waits until the new
   * kinds are served. They outlast the test, and one that exists is left as it is. On kcp it takes
   * only the schemas and exports, which each workspace then binds with its claims accepted.
   */
  public final void install(Path manifests) {
    install(Admin.manifests(manifests));
  }

  /** Creates an object from the YAML of its other fields, such as {@code spec: {purpose: db}}. */
  public final JsonNode create(String relative, Kind<?> kind, String objectName, String yaml) {
    workspace(relative);
    ObjectNode object = yaml(yaml).put("apiVersion", kind.apiVersion()).put("kind", kind.name());
    object.withObjectProperty("metadata").put("name", objectName);
    JsonNode created = admin().send(HttpMethod.POST, collection(relative, kind), object);
    if (relative.isEmpty() && !kind.namespaced()) {
      // Other tests share the cluster scope.
      String url = collection(relative, kind) + "/" + objectName;
      closing(
          () -> admin().find(url).ifPresent(left -> admin().send(HttpMethod.DELETE, url, null)));
    }
    return created;
  }

  /** The same for a kind that has a Java type. */
  public final <T extends HasMetadata> T create(
      String relative, Class<T> type, String objectName, String yaml) {
    return Json.MAPPER.treeToValue(create(relative, Kind.of(type), objectName, yaml), type);
  }

  /** Every object of a kind in a workspace, by name. */
  public final <T extends HasMetadata> List<T> list(String relative, Class<T> type) {
    return admin()
        .send(HttpMethod.GET, collection(relative, Kind.of(type)), null)
        .path("items")
        .valueStream()
        .map(json -> Json.MAPPER.treeToValue(json, type))
        .toList();
  }

  /** Reads an object, if there is one. */
  public final <T extends HasMetadata> Optional<T> find(
      String relative, Class<T> type, String objectName) {
    return admin()
        .find(url(relative, type, objectName))
        .map(json -> Json.MAPPER.treeToValue(json, type));
  }

  /** Reads an object; its absence is a failed assertion, so {@link #eventually} waits it out. */
  public final <T extends HasMetadata> T get(String relative, Class<T> type, String objectName) {
    return find(relative, type, objectName)
        .orElseThrow(() -> new AssertionError("no " + objectName + " in " + relative));
  }

  /** Sends a merge patch, given as YAML. */
  public final JsonNode patch(
      String relative, Class<? extends HasMetadata> type, String objectName, String yaml) {
    return admin().send(HttpMethod.PATCH, url(relative, type, objectName), yaml(yaml));
  }

  /**
   * Sends a merge patch of the status, as the YAML of its fields with or without {@code status:}.
   */
  public final JsonNode patchStatus(
      String relative, Class<? extends HasMetadata> type, String objectName, String yaml) {
    ObjectNode given = yaml(yaml);
    boolean wrapped = given.size() == 1 && given.path("status").isObject();
    return sendStatus(
        relative, Kind.of(type), objectName, wrapped ? given : Json.object().set("status", given));
  }

  protected JsonNode sendStatus(
      String relative, Kind<?> kind, String objectName, ObjectNode patch) {
    return admin()
        .send(HttpMethod.PATCH, collection(relative, kind) + "/" + objectName + "/status", patch);
  }

  /** Deletes an object. The garbage collector then deletes its children. */
  public final void delete(String relative, Class<? extends HasMetadata> type, String objectName) {
    admin().send(HttpMethod.DELETE, url(relative, type, objectName), null);
  }

  /** Repeats assertions until they pass. A field that is still null counts as not yet. */
  public static void eventually(ThrowingRunnable assertions) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(40))
        .ignoreException(NullPointerException.class)
        .untilAsserted(assertions);
  }

  /** Waits for a result, no longer than {@link #eventually} would. */
  public static <T> T resultOf(CompletableFuture<T> future) {
    return future.copy().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
  }

  /** Parses YAML in which {@code $root} is this world's path. */
  public final ObjectNode yaml(String text) {
    return text.isBlank()
        ? Json.object()
        : Admin.manifests(text.replace("$root", "root:" + name)).get(0);
  }

  private String url(String relative, Class<? extends HasMetadata> type, String objectName) {
    return collection(relative, Kind.of(type)) + "/" + objectName;
  }

  @Override
  public void close() throws Exception {
    for (Tenure tenure : List.copyOf(deployments.keySet())) {
      Future<Void> stopped = stopping(tenure);
      if (clock != null) {
        clock.advanceUntil(stopped::isComplete);
      }
      stopped.await();
    }
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    vertx.close().await();
    PrivateFiles.delete(directory);
    LoopGuard.check();
  }
}
