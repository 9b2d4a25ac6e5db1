package plane;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.ApiException;
import kube.client.ApiClient;
import kube.client.Connection;
import org.jspecify.annotations.Nullable;
import settings.text.Durations;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.Json;
import util.Urls;

/** Blocking calls for commands and tests, over the operator's own client. */
public final class Admin implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Vertx vertx;
  private final ApiClient api;

  /** With null, uses the usual kubeconfig or the pod's account. */
  public Admin(@Nullable Path kubeconfig) {
    Connection connection = Connection.load(kubeconfig);
    vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));
    WorkerExecutor worker = vertx.createSharedWorkerExecutor("admin", 1);
    api =
        new ApiClient(
            vertx, connection, worker, Duration.ofSeconds(30), (method, host, code) -> {});
  }

  /** The documents of a YAML file, or of a folder's YAML files by name. */
  public static List<ObjectNode> manifests(Path path) {
    try (Stream<Path> files = Files.isDirectory(path) ? Files.list(path) : Stream.of(path)) {
      List<ObjectNode> documents = new ArrayList<>();
      for (Path file : files.filter(f -> f.toString().endsWith(".yaml")).sorted().toList()) {
        documents.addAll(manifests(Files.readString(file)));
      }
      return documents;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The documents of YAML text. */
  public static List<ObjectNode> manifests(String yaml) {
    try (var documents = YAMLMapper.shared().readerFor(JsonNode.class).<JsonNode>readValues(yaml)) {
      return documents.readAll().stream()
          .filter(Objects::nonNull)
          .filter(JsonNode::isObject)
          .map(ObjectNode.class::cast)
          .toList();
    }
  }

  public ApiClient api() {
    return api;
  }

  /** Sends a call and returns its answer, or throws {@link ApiException}. */
  public JsonNode send(HttpMethod method, String url, @Nullable Object body) {
    return Json.MAPPER.readTree(
        api.send(method, url, body == null ? null : Json.bytes(body)).await().indefinitely());
  }

  /** Reads a URL; empty for any 404. */
  public Optional<JsonNode> find(String url) {
    return find(HttpMethod.GET, url, null);
  }

  /** Sends a call; empty for any 404. */
  public Optional<JsonNode> find(HttpMethod method, String url, @Nullable Object body) {
    try {
      return Optional.of(send(method, url, body));
    } catch (ApiException e) {
      if (e.code() == 404) {
        return Optional.empty();
      }
      throw e;
    }
  }

  public boolean answers(String url) {
    return api.send(HttpMethod.GET, url, null)
        .onItemOrFailure()
        .transform((body, failure) -> failure == null)
        .await()
        .indefinitely();
  }

  /** Waits for a condition, checking every 50 ms. */
  public void waitUntil(String what, BooleanSupplier condition) {
    waitFor(what, () -> condition.getAsBoolean() ? Optional.of(true) : Optional.empty());
  }

  private <T> T waitFor(String what, Supplier<Optional<T>> attempt) {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (true) {
      Optional<T> found = attempt.get();
      if (found.isPresent()) {
        return found.get();
      } else if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException(
            "waited " + Durations.format(PATIENCE) + " in vain for " + what);
      }
      pause(Duration.ofMillis(50));
    }
  }

  public void pause(Duration time) {
    vertx.timer(time.toMillis()).await();
  }

  /** The URL of a manifest's collection below a server's root. Discovery gives the plural. */
  public String collection(String root, JsonNode manifest) {
    String apiVersion = manifest.path("apiVersion").asString();
    String group = root + (apiVersion.contains("/") ? "/apis/" : "/api/") + apiVersion;
    JsonNode kind = manifest.path("kind");
    JsonNode served = waitFor("the kind " + kind + " to be served", () -> resource(group, kind));
    String namespace = manifest.path("metadata").path("namespace").asString("default");
    boolean namespaced = served.path("namespaced").asBoolean();
    return group
        + (namespaced ? "/namespaces/" + Urls.segment(namespace) : "")
        + "/"
        + served.path("name").asString();
  }

  private Optional<JsonNode> resource(String group, JsonNode kind) {
    return find(group).stream()
        .flatMap(list -> list.path("resources").valueStream())
        .filter(resource -> resource.path("kind").equals(kind))
        .filter(resource -> !resource.path("name").asString().contains("/"))
        .findFirst();
  }

  /** Creates an object unless one of its name exists, and says whether it did. */
  public boolean create(String root, JsonNode manifest) {
    try {
      send(HttpMethod.POST, collection(root, manifest), manifest);
      return true;
    } catch (ApiException e) {
      if (e.code() == 409) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
