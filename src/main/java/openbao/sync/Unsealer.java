package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.function.Function;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.client.BaoSession;
import openbao.files.Authority;
import openbao.files.Procedure;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.Item;
import openbao.spec.Mount;
import openbao.spec.ServerSpec;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Unis;

/**
 * Initialises, unseals and bootstraps one server. Every step can be repeated after a crash.
 *
 * <p>A marker file exists from before {@code sys/init} is sent until before the first unseal. So
 * storage that has the marker holds no secret, and only such storage is ever set aside.
 */
public final class Unsealer {
  private static final String MARKER = "init.pending";
  public static final String ROOT_TOKEN = "root-token";
  private static final String GENERATE_ROOT = "sys/generate-root/";

  /** Where a server's unseal keys are. */
  public enum KeyState {
    STORED,
    /** Init has answered, but writing its answer failed. */
    IN_MEMORY,
    /** There are none, and the marker shows that an init's answer may have been lost. */
    INIT_PENDING,
    NONE
  }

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

  /**
   * Initialises the server and stores its keys. Answers false if it is initialised already.
   *
   * @param automatic whether it has an automatic seal, and so gives recovery keys
   */
  public Uni<Boolean> init(BaoClient client, ServerSpec spec, boolean automatic, KeyState before) {
    String kind = automatic ? "recovery" : "secret";
    Map<String, Long> split =
        Map.of(kind + "_shares", spec.shares(), kind + "_threshold", spec.threshold());
    return files
        .io(() -> files.write(MARKER, new byte[0]))
        .chain(() -> client.send(HttpMethod.POST, "sys/init", "", split))
        .chain(
            answer -> {
              JsonNode keys = answer.path(automatic ? "recovery_keys_base64" : "keys_base64");
              unsaved =
                  new InitAnswer(
                      UnsealKeys.of(keys, spec.threshold()),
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
                answer.keys.write(files, ServerFiles.KEYS);
              }
              return true;
            })
        .invoke(() -> unsaved = null);
  }

  /**
   * Sends the shares. A move to another seal is followed by a rekey, since the shares on the data
   * disk would still open what the old seal has left in the storage's free pages.
   */
  public Uni<Void> unseal(BaoClient client, boolean migrating) {
    Function<Object, Uni<JsonNode>> send =
        body -> client.send(HttpMethod.POST, "sys/unseal", "", body);
    // The reset is refused if someone else has unsealed the server meanwhile.
    Uni<JsonNode> reset =
        send.apply(Map.of("reset", true))
            .onFailure(e -> BaoException.hasCode(e, 400))
            .recoverWithNull();
    Function<String, Uni<JsonNode>> sendShare =
        share -> send.apply(Map.of("key", share, "migrate", migrating));
    return Unis.when(migrating, () -> files.io(() -> files.request(Procedure.REKEY)))
        .chain(
            () ->
                UnsealKeys.use(
                    files,
                    keys ->
                        files
                            .remove(MARKER)
                            .chain(() -> reset)
                            .chain(() -> keys.submit(sendShare))))
        .onFailure(e -> BaoException.hasCode(e, 400))
        .transform(e -> keysMissing("does not unseal this storage: " + e.getMessage()))
        .chain(client::sealStatus)
        .chain(
            after ->
                after.sealed()
                    ? Uni.createFrom().failure(keysMissing("has too few shares"))
                    : Unis.done());
  }

  /** Makes a root token from the shares, for {@link #bootstrap}. The listener must allow it. */
  public Uni<Path> generateRoot(BaoClient client) {
    Function<UnsealKeys, Uni<byte[]>> generate =
        keys ->
            client
                .send(HttpMethod.DELETE, GENERATE_ROOT + "attempt", "", null)
                .chain(() -> client.send(HttpMethod.POST, GENERATE_ROOT + "attempt", "", Map.of()))
                .chain(
                    attempt ->
                        keys.submit(
                                share ->
                                    client.send(
                                        HttpMethod.POST,
                                        GENERATE_ROOT + "update",
                                        "",
                                        Map.of("key", share, "nonce", attempt.path("nonce"))))
                            .map(
                                done ->
                                    unmask(
                                        done.path("encoded_token").asString(""),
                                        attempt.path("otp").asString(""))));
    // An earlier attempt's token is revoked first, so that none is left behind.
    return bootstrap(client)
        .chain(() -> UnsealKeys.use(files, generate))
        .chain(token -> files.io(() -> files.write(ROOT_TOKEN, token)));
  }

  private static byte[] unmask(String encoded, String pad) {
    byte[] token = Base64.getDecoder().decode(encoded);
    if (token.length != pad.length()) {
      throw keysMissing("has too few shares");
    }
    org.bouncycastle.util.Bytes.xorTo(token.length, pad.getBytes(UTF_8), token);
    return token;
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

  /** The role is removed first, since a write would merge with whatever has broken it. */
  private Uni<JsonNode> admitCore(BaoSession root) {
    Mount mount = Declarations.CORE_MOUNT;
    Item policy = Declarations.corePolicy(false);
    return root.get("sys/auth")
        .call(
            mounts ->
                Unis.when(
                    !mounts.has(Declarations.CERT_MOUNT + "/"),
                    () -> root.write(Mount.endpoint(mount.at()), mount.body())))
        .call(() -> root.write(policy.path(), policy.body()))
        .call(() -> root.delete(Declarations.CORE_ROLE.path()))
        .chain(() -> files.io(() -> files.read(Authority.certificate(ServerFiles.AUTHORITY))))
        .map(ca -> Declarations.CORE_ROLE.with("certificate", ca))
        .chain(role -> root.write(role.path(), role.body()));
  }
}
