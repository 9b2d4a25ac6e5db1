package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import api.Condition;
import api.Exported;
import api.OpenBaoServer;
import api.Resource;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Key;
import kube.Kind;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import openbao.files.Authority;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.Delivered;
import openbao.spec.GuestRole;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;
import util.Unis;
import util.Urls;

/**
 * Keeps the credentials of one server's clients and guests in Secrets of its workspace. It changes
 * only Secrets that carry the server's label, so no spec can overwrite one that the tenant made.
 */
final class SecretDelivery {
  private static final Kind<Secret> SECRETS = Kind.of(Secret.class);

  /** The annotation that says whose credentials a Secret has. */
  private static final String HOLDER = Resource.GROUP + "/holder";

  private static final String GRANT = "grant/";
  private static final List<String> KEYS =
      List.of("tls.crt", "tls.key", "ca.crt", "address", "mount", "role", "tokenRole");

  /** No write begins after this long, so that a slow API server holds up no revocation. */
  private static final Duration TURN = Duration.ofSeconds(3);

  /**
   * A Secret that is asked for.
   *
   * @param uid that of the grant, since a grant that is made again has a new key
   * @param folder where its certificate is, within the server's directory
   * @param login the Secret's keys that say where to log in
   */
  record Order(String secret, String holder, String uid, String folder, Map<String, String> login) {
    static Order of(Declarations.HostClient client) {
      Map<String, String> login = Map.of("mount", Declarations.CERT_MOUNT, "role", client.name());
      return new Order(client.secretName(), "client/" + client.name(), "", client.folder(), login);
    }

    static Order of(GuestGrants.Checked grant) {
      GuestRole role = grant.role();
      Map<String, String> login =
          Map.of("mount", GuestRole.MOUNT, "role", role.entity(), "tokenRole", role.name());
      return new Order(
          grant.secretName(), GRANT + grant.key().name(), grant.uid(), role.folder(), login);
    }
  }

  /** What is kept of a Secret that has the label. */
  private record Stored(String uid, String version, String holder, String digest) {
    static Stored of(ObjectVersion secret) {
      JsonNode json = secret.tree();
      String holder = json.at("/metadata/annotations").path(HOLDER).asString("");
      return new Stored(secret.uid(), secret.version(), holder, digestOf(json));
    }
  }

  private final Kube kube;
  private final Key server;
  private final ServerFiles files;
  private final Map<String, Stored> stored = new HashMap<>();

  /** The orders that have been carried out since the Secrets were listed. */
  private final Set<Order> filled = new HashSet<>();

  /** Why an order, or the removal of a Secret, has failed in the last run; by holder. */
  private final Map<String, String> problems = new TreeMap<>();

  private List<Order> orders = List.of();
  private boolean listed;

  /** Whether the last run left nothing to look after, so that most servers cost no request. */
  private boolean idle;

  private boolean cutShort;

  SecretDelivery(Kube kube, Key server, ServerFiles files) {
    this.kube = kube;
    this.server = server;
    this.files = files;
  }

  /** Has the next run compare every Secret with its files. */
  void dueInFull() {
    listed = false;
  }

  boolean isCutShort() {
    return cutShort;
  }

  boolean hasFailures() {
    return !problems.isEmpty();
  }

  /** Why a grant's Secret is not in place; empty if it is, or if it asks for none. */
  String problemOf(GuestGrants.Checked grant) {
    return grant.secretName().isEmpty()
        ? ""
        : problems.getOrDefault(GRANT + grant.key().name(), "");
  }

  /** The {@code Delivered} condition, unless there is nothing to deliver. */
  Optional<Condition> condition(long generation) {
    String first =
        problems.entrySet().stream()
            .findFirst()
            .map(each -> each.getKey() + ": " + each.getValue())
            .orElse("");
    return orders.isEmpty() && problems.isEmpty()
        ? Optional.empty()
        : Optional.of(Delivered.of(first, generation));
  }

  /**
   * Removes the Secrets that are no longer asked for, and writes the others. It never fails.
   *
   * @param grants null if they are not known, which leaves their Secrets as they are
   */
  Uni<Void> run(
      Declarations declared,
      @Nullable List<GuestGrants.Checked> grants,
      ServerReport.Access access) {
    orders =
        Stream.concat(
                declared.clients().stream().map(Order::of),
                Stream.ofNullable(grants).flatMap(List::stream).map(Order::of))
            .filter(order -> !order.secret.isEmpty())
            .toList();
    problems.clear();
    cutShort = false;
    if (idle && orders.isEmpty()) {
      return Unis.done();
    }
    long end = System.nanoTime() + TURN.toNanos();
    return Unis.when(!listed, this::list)
        .chain(
            () ->
                Unis.each(
                    unwanted(grants != null),
                    name ->
                        attempt(requireNonNull(stored.get(name)).holder, end, () -> remove(name))))
        .chain(
            () ->
                Unis.each(
                    orders.stream().filter(order -> !filled.contains(order)).toList(),
                    order -> attempt(order.holder, end, () -> fill(order, access))))
        .invoke(() -> idle = orders.isEmpty() && stored.isEmpty())
        .onFailure()
        .invoke(
            failure -> {
              idle = orders.isEmpty() && isForbidden(failure);
              orders.forEach(order -> problems.put(order.holder, describe(failure)));
            })
        .onFailure()
        .recoverWithNull();
  }

  private Uni<?> list() {
    stored.clear();
    filled.clear();
    String query = "?labelSelector=" + Urls.escape(ChildProcess.LABEL + "=" + server.name());
    return kube.api()
        .list(
            collection() + query,
            Keying.VERBATIM,
            false,
            secret -> stored.put(secret.key().name(), Stored.of(secret)))
        .invoke(() -> listed = true);
  }

  private List<String> unwanted(boolean grantsKnown) {
    Set<List<String>> wanted =
        orders.stream()
            .map(order -> List.of(order.secret, order.holder))
            .collect(Collectors.toSet());
    filled.retainAll(Set.copyOf(orders));
    return stored.entrySet().stream()
        .filter(each -> !wanted.contains(List.of(each.getKey(), each.getValue().holder)))
        .filter(each -> grantsKnown || !each.getValue().holder.startsWith(GRANT))
        .map(Map.Entry::getKey)
        .toList();
  }

  private Uni<?> attempt(String holder, long end, Supplier<Uni<?>> write) {
    if (System.nanoTime() - end > 0) {
      cutShort = true;
      problems.put(holder, "it waits for other Secrets to be written");
      return Unis.done();
    }
    return Unis.done()
        .call(write)
        .onFailure()
        .invoke(
            failure -> {
              problems.put(holder, describe(failure));
              dueInFull();
            })
        .onFailure()
        .recoverWithNull();
  }

  private Uni<?> remove(String name) {
    Map<String, ?> options =
        Map.of("preconditions", Map.of("uid", requireNonNull(stored.get(name)).uid));
    return kube.api()
        .send(HttpMethod.DELETE, urlOf(name), Json.bytes(options))
        .onFailure(failure -> ApiException.isGone(failure, name))
        .recoverWithNull()
        .invoke(() -> stored.remove(name));
  }

  private Uni<?> fill(Order order, ServerReport.Access access) {
    Stored old = stored.get(order.secret);
    if (old != null && !old.holder.equals(order.holder)) {
      throw new IllegalStateException("the Secret " + order.secret + " is that of " + old.holder);
    }
    return files
        .io(() -> secret(order, access))
        .call(
            secret ->
                Unis.when(
                    old == null || !old.digest.equals(digestOf(secret)),
                    () ->
                        write(order.secret, secret, old)
                            .invoke(written -> stored.put(order.secret, Stored.of(written)))))
        .invoke(() -> filled.add(order));
  }

  private Uni<ObjectVersion> write(String name, ObjectNode secret, @Nullable Stored old) {
    if (old != null) {
      secret.withObjectProperty("metadata").put("resourceVersion", old.version);
      return kube.api().write(HttpMethod.PATCH, urlOf(name), secret, Keying.VERBATIM);
    }
    return kube.api()
        .write(HttpMethod.POST, collection(), secret, Keying.VERBATIM)
        .onFailure(failure -> ApiException.hasCode(failure, 409))
        .transform(
            taken ->
                new IllegalStateException(
                    "the Secret " + name + " exists, and is not this server's"));
  }

  /** The server owns it, so the garbage collector removes it with the server. This blocks. */
  private ObjectNode secret(Order order, ServerReport.Access access) throws IOException {
    if (!files.has(Authority.certificate(order.folder))) {
      throw new IllegalStateException("its certificate has not been issued yet");
    }
    Map<String, String> texts = new HashMap<>(order.login);
    texts.put("tls.crt", files.read(Authority.certificate(order.folder)));
    texts.put("tls.key", files.read(Authority.key(order.folder)));
    texts.put("ca.crt", access.caBundle());
    texts.put("address", access.address());
    ObjectNode secret =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", SECRETS.name())
            .put("type", "kubernetes.io/tls");
    texts.forEach(
        (key, text) ->
            secret
                .withObjectProperty("data")
                .put(key, Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
    ObjectNode metadata = secret.putObject("metadata").put("name", order.secret);
    metadata
        .putObject("labels")
        .put(ChildProcess.LABEL, server.name())
        .put(ChildProcess.MANAGED_BY, ChildProcess.TENURE);
    metadata.putObject("annotations").put(HOLDER, order.holder);
    Kind<OpenBaoServer> owner = Kind.of(OpenBaoServer.class);
    metadata
        .putArray("ownerReferences")
        .addObject()
        .put("apiVersion", owner.apiVersion())
        .put("kind", owner.name())
        .put("name", server.name())
        .put("uid", requireNonNull(files.journal().occupant()).uid())
        .put("controller", true);
    return secret;
  }

  /** Only what Tenure writes counts, so that others' keys and annotations cause no write. */
  private static String digestOf(JsonNode secret) {
    return Digests.shortSha256(
        secret.at("/metadata/ownerReferences/0/uid").asString("")
            + KEYS.stream().map(key -> secret.path("data").path(key).asString("")).toList());
  }

  private static String describe(Throwable failure) {
    String hint =
        isForbidden(failure)
            ? "; on kcp, the binding of hostprocesses must accept its claim on Secrets"
            : "";
    return failure.getMessage() + hint;
  }

  private static boolean isForbidden(Throwable failure) {
    return ApiException.hasCode(failure, 403) || ApiException.hasCode(failure, 404);
  }

  private String urlOf(String name) {
    return collection() + "/" + Urls.segment(name);
  }

  private String collection() {
    String namespace =
        kube.provider().place(SECRETS, server.workspace(), "", server.name()).namespace();
    return kube.collection(Exported.HOST_PROCESSES, SECRETS, server.workspace(), namespace);
  }
}
