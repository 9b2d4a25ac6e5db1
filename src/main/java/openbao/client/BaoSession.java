package openbao.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import openbao.spec.Declarations;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Json;

/** The requests of one pass, under one token that ends with it. */
public final class BaoSession {
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final int TRIES = 50;

  /** One path can hang by itself, so only this many missing answers show that the server does. */
  private static final int MISSES_TO_SILENCE = 3;

  /** A new kv-v2 mount refuses everything, with "Upgrading" or "upgrade", for a moment. */
  private static final String UPGRADING = "upgrad";

  private final BaoClient client;
  private String token;
  private boolean mayRenew;
  private Uni<String> renewal;

  /** Once the server has stopped answering, the rest of the pass does not wait for it again. */
  private @Nullable Throwable silence;

  private int misses;

  private BaoSession(BaoClient client, String token, boolean mayRenew) {
    this.client = client;
    this.token = token;
    this.mayRenew = mayRenew;
    renewal = Uni.createFrom().item(token);
  }

  /**
   * Logs in with Tenure's certificate, does the work, and revokes the token whatever came of it.
   */
  public static <T> Uni<T> run(BaoClient client, Function<BaoSession, Uni<T>> work) {
    return login(client)
        .map(token -> new BaoSession(client, token, true))
        .chain(
            session ->
                Uni.createFrom()
                    .deferred(() -> work.apply(session))
                    .eventually(() -> session.revoke().onFailure().recoverWithNull()));
  }

  /** A session under a token that cannot be had again. */
  public static BaoSession of(BaoClient client, String token) {
    return new BaoSession(client, token, false);
  }

  public BaoClient client() {
    return client;
  }

  /** Streams a snapshot of Raft's storage into a file that exists. */
  public Uni<JsonNode> snapshot(Path file) {
    return Uni.createFrom()
        .deferred(() -> client.download("sys/storage/raft/snapshot", token, file));
  }

  /** Starts the server's clean-up of expired tokens and leases. */
  public Uni<Void> tidy() {
    return write("auth/token/tidy", Map.of())
        .chain(() -> write("sys/leases/tidy", Map.of()))
        .replaceWithVoid();
  }

  /** The object's data. Only 404 means that it is missing. */
  public Uni<Optional<JsonNode>> read(String path) {
    return get(path)
        .map(Optional::of)
        .onFailure(e -> BaoException.hasCode(e, 404))
        .recoverWithItem(Optional.empty());
  }

  /** The data of something that must exist. */
  public Uni<JsonNode> get(String path) {
    return whole(path).map(answer -> answer.path("data"));
  }

  /** All that a GET answers, for a path that does not put it under {@code data}. */
  public Uni<JsonNode> whole(String path) {
    return send(HttpMethod.GET, path, null);
  }

  public Uni<List<String>> list(String path) {
    return keys(path + "?list=true");
  }

  /** OpenBao lists no more than so many. Vault ignores that. */
  public Uni<List<String>> list(String path, int limit) {
    return keys(path + "?list=true&limit=" + limit);
  }

  private Uni<List<String>> keys(String listing) {
    return read(listing)
        .map(
            found ->
                found.stream()
                    .flatMap(data -> data.path("keys").valueStream())
                    .map(JsonNode::asString)
                    .toList());
  }

  public Uni<JsonNode> write(String path, Object body) {
    return send(HttpMethod.POST, path, body);
  }

  public Uni<JsonNode> delete(String path) {
    return send(HttpMethod.DELETE, path, null)
        .onFailure(e -> BaoException.hasCode(e, 404))
        .recoverWithItem(Json.object());
  }

  public Uni<JsonNode> revoke() {
    return patiently(
        client,
        () -> client.send(HttpMethod.POST, "auth/token/revoke-self", token, Map.of()),
        TRIES);
  }

  public Uni<JsonNode> send(HttpMethod method, String path, @Nullable Object body) {
    return patiently(
            client,
            () ->
                silence != null
                    ? Uni.createFrom().failure(silence)
                    : sendAs(token, method, path, body),
            TRIES)
        .onFailure(failure -> BaoException.hasCode(failure, 0))
        .invoke(failure -> silence = ++misses >= MISSES_TO_SILENCE ? failure : null);
  }

  /** Waits out the server's rate limit, and a new mount's first moment. */
  private static Uni<JsonNode> patiently(
      BaoClient client, Supplier<Uni<JsonNode>> request, int tries) {
    return Uni.createFrom()
        .deferred(request::get)
        .onFailure(
            e -> tries > 0 && (BaoException.hasCode(e, 429) || BaoException.says(e, UPGRADING)))
        .recoverWithUni(
            () -> client.pause(PAUSE).chain(() -> patiently(client, request, tries - 1)));
  }

  /** A refused token is replaced once in a pass, by a login that concurrent requests share. */
  private Uni<JsonNode> sendAs(String used, HttpMethod method, String path, @Nullable Object body) {
    return client
        .send(method, path, used, body)
        .onFailure(e -> BaoException.hasCode(e, 403))
        .recoverWithUni(
            refused -> {
              if (mayRenew) {
                mayRenew = false;
                renewal =
                    revoke()
                        .onFailure()
                        .recoverWithNull()
                        .chain(() -> login(client))
                        .invoke(fresh -> token = fresh)
                        .memoize()
                        .indefinitely();
              }
              return renewal.chain(
                  fresh ->
                      fresh.equals(used)
                          ? Uni.createFrom().failure(refused)
                          : client.send(method, path, fresh, body));
            });
  }

  private static Uni<String> login(BaoClient client) {
    String path = Declarations.CORE_MOUNT.at() + "/login";
    return patiently(
            client,
            () -> client.send(HttpMethod.POST, path, "", Map.of("name", Declarations.CORE)),
            TRIES)
        .map(answer -> answer.at("/auth/client_token").asString(""));
  }
}
