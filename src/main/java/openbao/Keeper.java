package openbao;

import static java.nio.charset.StandardCharsets.UTF_8;

import host.StatusException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kube.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.PrivateFiles;

/**
 * Initialises, unseals and bootstraps one server. Every step can be repeated after a crash.
 *
 * <p>The marker exists from before {@code sys/init} is sent until before the first unseal. So
 * storage that has the marker holds no secret, and only such storage is ever set aside.
 */
public final class Keeper {
  private static final String MARKER = "init.pending";
  private static final String ROOT_TOKEN = "root-token";
  private static final String EMPTY = ServerFiles.DATA + "/uninitialised";
  private static final int KEYS_VERSION = 1;

  private final ServerFiles files;

  /** The answer to an init whose keys are not on disk yet. */
  private @Nullable JsonNode unsaved;

  private long threshold;

  public Keeper(ServerFiles files) {
    this.files = files;
  }

  /**
   * Makes sure that the server is initialised and that its keys are stored.
   *
   * @return false if the keys of a never-unsealed storage were lost, which is to be set aside
   */
  public Uni<Boolean> initialise(BaoClient client, Blueprint plan, boolean initialized) {
    if (unsaved != null) {
      return storeKeys(unsaved);
    }
    return files
        .io(() -> files.has(ServerFiles.KEYS))
        .chain(
            hasKeys -> {
              if (hasKeys && !initialized) {
                throw storageMissing();
              }
              return hasKeys
                  ? Uni.createFrom().item(true)
                  : files
                      .io(() -> files.has(MARKER))
                      .chain(
                          marked ->
                              initialized ? keysLost(plan, marked) : init(client, plan, marked));
            });
  }

  /** Refuses Raft storage that the stored keys cannot belong to. This blocks. */
  static void checkStorage(ServerFiles files) throws IOException {
    if (!files.has(ServerFiles.KEYS)) {
      Files.deleteIfExists(files.resolve(EMPTY));
    } else if (files.has(EMPTY) || PrivateFiles.list(files.resolve(ServerFiles.DATA)).isEmpty()) {
      throw storageMissing();
    }
  }

  /** Marks the Raft files that a server made for itself, so that they never pass for a backup. */
  public Uni<Path> markEmpty() {
    return files.io(() -> files.write(EMPTY, new byte[0]));
  }

  /** Renames the storage of a stopped server, which is never deleted. */
  public Uni<Path> setAside(Instant now) {
    return files.io(
        () -> {
          Path aside =
              Files.move(
                  files.resolve(ServerFiles.DATA),
                  files.resolve(ServerFiles.DATA + ".abandoned-" + now.getEpochSecond()));
          PrivateFiles.sync(files.directory());
          return aside;
        });
  }

  public Uni<Void> unseal(BaoClient client) {
    Function<Object, Uni<JsonNode>> send =
        body -> client.send(HttpMethod.POST, "sys/unseal", "", body);
    return files
        .io(this::readShares)
        .call(() -> files.remove(MARKER))
        // The reset is refused if someone else has unsealed the server meanwhile.
        .call(
            () ->
                send.apply(Map.of("reset", true))
                    .onFailure(e -> BaoException.hasCode(e, 400))
                    .recoverWithNull())
        .onItem()
        .transformToMulti(shares -> Multi.createFrom().iterable(shares))
        .onItem()
        .transformToUniAndConcatenate(share -> send.apply(Map.of("key", share)))
        .collect()
        .last()
        .onFailure(e -> BaoException.hasCode(e, 400))
        .transform(e -> keysMissing("does not unseal this storage"))
        .replaceWithVoid();
  }

  /** Fails until the server is the active one; Raft takes a moment to elect it. */
  public Uni<Void> checkActive(BaoClient client) {
    return client.send(HttpMethod.GET, "sys/health", "", null).replaceWithVoid();
  }

  /** Trades the root token, if there still is one, for a certificate login. */
  public Uni<Boolean> bootstrap(BaoClient client) {
    return files
        .remove(MARKER)
        .chain(() -> files.io(() -> files.has(ROOT_TOKEN) ? files.read(ROOT_TOKEN).strip() : ""))
        .call(
            token ->
                token.isEmpty()
                    ? Uni.createFrom().voidItem()
                    : retire(client, Session.of(client, token), false))
        .chain(() -> files.remove(ROOT_TOKEN));
  }

  /** Completes only once the server has been seen to refuse the root token. */
  private Uni<Void> retire(BaoClient client, Session root, boolean revoked) {
    return root.get("auth/token/lookup-self")
        .replaceWith(true)
        .onFailure(e -> BaoException.hasCode(e, 403))
        .recoverWithItem(false)
        .chain(
            live -> {
              if (live && revoked) {
                throw new BaoException(
                    HttpMethod.POST, "auth/token/revoke-self", 204, "but the token still works");
              }
              return !live
                  ? Uni.createFrom().voidItem()
                  : admitCore(root)
                      .chain(() -> Session.run(client, core -> core.get("sys/auth")))
                      .chain(root::revoke)
                      .chain(() -> retire(client, root, true));
            });
  }

  private Uni<JsonNode> admitCore(Session root) {
    Mount mount = Declarations.CORE_MOUNT;
    return root.get("sys/auth")
        .call(
            mounts ->
                mounts.has(Declarations.CERT_MOUNT + "/")
                    ? Uni.createFrom().voidItem()
                    : root.write(Mount.endpoint(mount.at()), mount.body()))
        .call(() -> root.write(Declarations.CORE_POLICY.path(), Declarations.CORE_POLICY.body()))
        .chain(() -> files.io(() -> files.read(Authority.certificate(ServerFiles.AUTHORITY))))
        .map(ca -> Declarations.CORE_ROLE.with("certificate", ca))
        .chain(role -> root.write(role.path(), role.body()));
  }

  private Uni<Boolean> init(BaoClient client, Blueprint plan, boolean marked) {
    Map<String, Long> split =
        Map.of("secret_shares", plan.shares(), "secret_threshold", plan.threshold());
    return files
        .io(() -> files.write(MARKER, new byte[0]))
        .chain(() -> client.send(HttpMethod.POST, "sys/init", "", split))
        .chain(
            answer -> {
              unsaved = answer;
              threshold = plan.threshold();
              return storeKeys(answer);
            })
        // A refusal shows that this init made nothing, so its marker vouches for nothing.
        .onFailure(e -> !marked && BaoException.hasCode(e, 400))
        .call(() -> files.remove(MARKER))
        .onFailure(e -> BaoException.says(e, "already"))
        .recoverWithUni(() -> keysLost(plan, marked));
  }

  private static Uni<Boolean> keysLost(Blueprint plan, boolean marked) {
    return marked && plan.postgresUrl() == null
        ? Uni.createFrom().item(false)
        : Uni.createFrom()
            .failure(
                keysMissing(
                    "is missing, but the storage is initialised; restore it from a backup"));
  }

  private Uni<Boolean> storeKeys(JsonNode answer) {
    JsonNode shares = answer.path("keys_base64");
    ObjectNode keys =
        Json.object()
            .put("version", KEYS_VERSION)
            .put("shares", shares.size())
            .put("threshold", threshold)
            .set("keys_base64", shares);
    return files
        .io(
            () -> {
              if (!files.has(ServerFiles.KEYS)) {
                files.write(ROOT_TOKEN, answer.path("root_token").asString("").getBytes(UTF_8));
                files.write(ServerFiles.KEYS, Json.bytes(keys));
              }
              return true;
            })
        .invoke(() -> unsaved = null);
  }

  /** As many shares as unsealing takes. This blocks. */
  List<String> readShares() throws IOException {
    Path file = files.resolve(ServerFiles.KEYS);
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        || !EnumSet.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_WRITE)
            .containsAll(Files.getPosixFilePermissions(file))) {
      throw keysMissing("must be a regular file of mode 0600");
    }
    JsonNode keys = files.readJson(ServerFiles.KEYS, StatusException.KEYS_MISSING);
    int needed = keys.path("threshold").asInt(0);
    JsonNode shares = keys.path("keys_base64");
    if (keys.path("version").asInt(0) != KEYS_VERSION || needed < 1 || shares.size() < needed) {
      throw keysMissing("has an unknown format or too few shares");
    }
    return shares.valueStream().limit(needed).map(share -> share.asString("")).toList();
  }

  private static StatusException storageMissing() {
    return new StatusException(
        StatusException.STORAGE_MISSING,
        "there are unseal keys, but the storage is empty; replace it with a backup");
  }

  private static StatusException keysMissing(String problem) {
    return new StatusException(StatusException.KEYS_MISSING, ServerFiles.KEYS + " " + problem);
  }
}
