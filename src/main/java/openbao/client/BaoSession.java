package openbao.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import openbao.spec.Declarations;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Json;

/** The requests of one pass, under one token that ends with it. */
public final class BaoSession {
  private static final Duration UPGRADE_PAUSE = Duration.ofMillis(100);
  private static final int UPGRADE_TRIES = 50;

  /** A new kv-v2 mount refuses everything, with "Upgrading" or "upgrade", for a moment. */
  private static final String UPGRADING = "upgrad";

  private final BaoClient client;
  private String token;
  private boolean mayRenew;
  private Uni<String> renewal;

  /** Once the server has stopped answering, the rest of the pass does not wait for it again. */
  private @Nullable Throwable silence;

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

  /** Starts the server's clean-up of expired tokens and leases. */
  public Uni<Void> tidy() {
    return write("auth/token/tidy", Map.of())
        .chain(() -> write("sys/leases/tidy", Map.of()))
        .replaceWithVoid();
  }

  /** The object's data. Only 404 means that it is missing. */
  public Uni<Optional<JsonNode>> read(String path) {
    return send(HttpMethod.GET, path, null, UPGRADE_TRIES)
        .map(answer -> Optional.of(answer.path("data")))
        .onFailure(e -> BaoException.hasCode(e, 404))
        .recoverWithItem(Optional.empty());
  }

  /** The data of something that must exist. */
  public Uni<JsonNode> get(String path) {
    return send(HttpMethod.GET, path, null, UPGRADE_TRIES).map(answer -> answer.path("data"));
  }

  public Uni<List<String>> list(String path) {
    return read(path + "?list=true")
        .map(
            found ->
                found.stream()
                    .flatMap(data -> data.path("keys").valueStream())
                    .map(JsonNode::asString)
                    .toList());
  }

  public Uni<JsonNode> write(String path, Object body) {
    return send(HttpMethod.POST, path, body, UPGRADE_TRIES);
  }

  public Uni<JsonNode> delete(String path) {
    return send(HttpMethod.DELETE, path, null, UPGRADE_TRIES)
        .onFailure(e -> BaoException.hasCode(e, 404))
        .recoverWithItem(Json.object());
  }

  public Uni<JsonNode> revoke() {
    return Uni.createFrom()
        .deferred(() -> client.send(HttpMethod.POST, "auth/token/revoke-self", token, Map.of()));
  }

  private Uni<JsonNode> send(HttpMethod method, String path, @Nullable Object body, int tries) {
    return Uni.createFrom()
        .deferred(
            () ->
                silence != null
                    ? Uni.createFrom().<JsonNode>failure(silence)
                    : sendAs(token, method, path, body))
        .onFailure()
        .recoverWithUni(
            failure -> {
              if (BaoException.hasCode(failure, 0) && method.equals(HttpMethod.GET)) {
                silence = failure;
              }
              return tries > 0 && BaoException.says(failure, UPGRADING)
                  ? client.pause(UPGRADE_PAUSE).chain(() -> send(method, path, body, tries - 1))
                  : Uni.createFrom().failure(failure);
            });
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
    return client
        .send(
            HttpMethod.POST,
            Declarations.CORE_MOUNT.at() + "/login",
            "",
            Map.of("name", Declarations.CORE))
        .map(answer -> answer.at("/auth/client_token").asString(""));
  }
}
