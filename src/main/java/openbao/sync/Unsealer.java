package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.client.BaoSession;
import openbao.files.Authority;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.Mount;
import openbao.spec.ServerSpec;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Unis;
import util.VersionedJson;

/**
 * Initialises, unseals and bootstraps one server. Every step can be repeated after a crash.
 *
 * <p>A marker file exists from before {@code sys/init} is sent until before the first unseal. So
 * storage that has the marker holds no secret, and only such storage is ever set aside.
 */
public final class Unsealer {
  private static final String MARKER = "init.pending";
  private static final String ROOT_TOKEN = "root-token";
  private static final VersionedJson<UnsealKeys> FORMAT = new VersionedJson<>(UnsealKeys.class, 1);

  /** Where a server's unseal keys are. */
  public enum KeyState {
    STORED,
    /** Init has answered, but writing its answer failed. */
    IN_MEMORY,
    /** There are none, and the marker shows that an init's answer may have been lost. */
    INIT_PENDING,
    NONE
  }

  private record UnsealKeys(
      long shares, long threshold, @JsonProperty("keys_base64") List<String> keys) {}

  private record InitAnswer(UnsealKeys keys, String rootToken) {}

  private final ServerFiles files;
  private @Nullable InitAnswer unsaved;

  public Unsealer(ServerFiles files) {
    this.files = files;
  }

  public static StatusException keysMissing(String problem) {
    return new StatusException(StatusException.KEYS_MISSING, ServerFiles.KEYS + " " + problem);
  }

  public Uni<KeyState> keyState() {
    if (unsaved != null) {
      return Uni.createFrom().item(KeyState.IN_MEMORY);
    }
    return files.io(
        () ->
            files.has(ServerFiles.KEYS)
                ? KeyState.STORED
                : files.has(MARKER) ? KeyState.INIT_PENDING : KeyState.NONE);
  }

  /** Initialises the server and stores its keys. Answers false if it is initialised already. */
  public Uni<Boolean> init(BaoClient client, ServerSpec spec, KeyState before) {
    Map<String, Long> split =
        Map.of("secret_shares", spec.shares(), "secret_threshold", spec.threshold());
    return files
        .io(() -> files.write(MARKER, new byte[0]))
        .chain(() -> client.send(HttpMethod.POST, "sys/init", "", split))
        .chain(
            answer -> {
              List<String> keys =
                  answer.path("keys_base64").valueStream().map(JsonNode::asString).toList();
              unsaved =
                  new InitAnswer(
                      new UnsealKeys(keys.size(), spec.threshold(), keys),
                      answer.path("root_token").asString(""));
              return storeKeys();
            })
        // A refused init made nothing, so its marker must not let others' storage be set aside.
        .onFailure(e -> before == KeyState.NONE && BaoException.hasCode(e, 400))
        .call(() -> files.remove(MARKER))
        .onFailure(e -> BaoException.says(e, "already"))
        .recoverWithItem(false);
  }

  /** Writes the keys that are in memory. Stored keys are never replaced. */
  public Uni<Boolean> storeKeys() {
    InitAnswer answer = requireNonNull(unsaved);
    return files
        .io(
            () -> {
              if (!files.has(ServerFiles.KEYS)) {
                files.write(ROOT_TOKEN, answer.rootToken.getBytes(UTF_8));
                files.write(ServerFiles.KEYS, FORMAT.bytes(answer.keys));
              }
              return true;
            })
        .invoke(() -> unsaved = null);
  }

  public Uni<Void> unseal(BaoClient client) {
    Function<Object, Uni<JsonNode>> send =
        body -> client.send(HttpMethod.POST, "sys/unseal", "", body);
    // The reset is refused if someone else has unsealed the server meanwhile.
    Uni<JsonNode> reset =
        send.apply(Map.of("reset", true))
            .onFailure(e -> BaoException.hasCode(e, 400))
            .recoverWithNull();
    return files
        .io(this::readShares)
        .call(() -> files.remove(MARKER).chain(() -> reset))
        .chain(shares -> Unis.each(shares, share -> send.apply(Map.of("key", share))))
        .onFailure(e -> BaoException.hasCode(e, 400))
        .transform(e -> keysMissing("does not unseal this storage"))
        .chain(client::sealStatus)
        .chain(
            after ->
                after.sealed()
                    ? Uni.createFrom().failure(keysMissing("has too few shares"))
                    : Unis.done());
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
                Unis.when(!token.isEmpty(), () -> retire(client, BaoSession.of(client, token))))
        .chain(() -> files.remove(ROOT_TOKEN));
  }

  /** Completes only once the server has been seen to refuse the root token. */
  private Uni<Void> retire(BaoClient client, BaoSession root) {
    Uni<Boolean> works =
        root.get("auth/token/lookup-self")
            .replaceWith(true)
            .onFailure(e -> BaoException.hasCode(e, 403))
            .recoverWithItem(false);
    Uni<Boolean> worksAfterRevoking =
        admitCore(root)
            .chain(() -> BaoSession.run(client, core -> core.get("sys/auth")))
            .chain(root::revoke)
            .chain(() -> works);
    BaoException stubborn =
        new BaoException(
            HttpMethod.POST, "auth/token/revoke-self", 204, "but the token still works");
    return works
        .chain(live -> live ? worksAfterRevoking : Uni.createFrom().item(false))
        .chain(live -> live ? Uni.createFrom().failure(stubborn) : Unis.done());
  }

  private Uni<JsonNode> admitCore(BaoSession root) {
    Mount mount = Declarations.CORE_MOUNT;
    return root.get("sys/auth")
        .call(
            mounts ->
                Unis.when(
                    !mounts.has(Declarations.CERT_MOUNT + "/"),
                    () -> root.write(Mount.endpoint(mount.at()), mount.body())))
        .call(() -> root.write(Declarations.CORE_POLICY.path(), Declarations.CORE_POLICY.body()))
        .chain(() -> files.io(() -> files.read(Authority.certificate(ServerFiles.AUTHORITY))))
        .map(ca -> Declarations.CORE_ROLE.with("certificate", ca))
        .chain(role -> root.write(role.path(), role.body()));
  }

  /** As many shares as unsealing takes. This blocks. */
  List<String> readShares() throws IOException {
    Path file = files.resolve(ServerFiles.KEYS);
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        || !PosixFilePermissions.fromString("rw-------")
            .containsAll(Files.getPosixFilePermissions(file))) {
      throw keysMissing("must be a regular file of mode 0600");
    }
    return files
        .read(ServerFiles.KEYS, FORMAT, StatusException.KEYS_MISSING)
        .filter(stored -> stored.threshold > 0 && stored.keys.size() >= stored.threshold)
        .map(stored -> stored.keys.subList(0, (int) stored.threshold))
        .orElseThrow(() -> keysMissing("has too few shares"));
  }
}
