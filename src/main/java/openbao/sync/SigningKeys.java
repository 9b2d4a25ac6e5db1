package openbao.sync;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import openbao.files.ServerRecord;
import openbao.spec.Declarations;
import openbao.spec.Item;
import org.jspecify.annotations.Nullable;
import util.Unis;

/**
 * The part of a {@link Sync} that keeps the server's issuer and its one signing key. A server
 * rotates every key that it ever had, and publishes only those that a role uses. So the first key
 * stays, whatever the spec calls it later, and a role that nobody may read keeps it published.
 */
final class SigningKeys {
  private static final String CONFIG = "identity/oidc/config";
  private static final String KEYS = "identity/oidc/key/";
  private static final String KEEPER = GuestSync.ROLES + "socialweb-keys";

  /** Each change of algorithm leaves two public keys for good. */
  private static final int MAX_PUBLISHED = 32;

  private final Sync sync;
  private final Declarations.@Nullable SigningKey declared;

  /** The key's path; null if the server has none and is to get none. */
  private final @Nullable String path;

  SigningKeys(Sync sync, Declarations.@Nullable SigningKey declared) {
    this.sync = sync;
    this.declared = declared;
    path =
        sync.owned.keySet().stream()
            .filter(owned -> owned.startsWith(KEYS))
            .findFirst()
            .orElse(declared == null ? null : KEYS + declared.key());
  }

  List<String> paths() {
    return path == null ? List.of() : List.of(path, KEEPER);
  }

  /** The role under which a guest's tokens are signed. */
  Item role(String name, String audience, String template) {
    return Item.of(
        GuestSync.ROLES + name,
        Map.of(
            "key",
            name(),
            "ttl",
            requireNonNull(declared).tokenTtl(),
            "client_id",
            audience,
            "template",
            template),
        CONFIG);
  }

  Uni<Void> apply() {
    return sync.once(CONFIG, true, this::ensureIssuer)
        .chain(() -> declared == null ? Unis.done() : ensureKey(declared));
  }

  /** The issuer that the storage has is the truth, since that is what a restore brings back. */
  private Uni<SyncResult> ensureIssuer() {
    ServerRecord record = sync.files.record();
    return sync.session
        .get(CONFIG)
        .map(config -> config.path("issuer").asString(""))
        .chain(
            stored ->
                stored.isEmpty()
                    ? sync.write(CONFIG, Map.of("issuer", record.issuer()))
                    : sync.files.save(record.withIssuer(stored)).replaceWith(SyncResult.IN_PLACE));
  }

  private Uni<Void> ensureKey(Declarations.SigningKey wanted) {
    if (!name().equals(wanted.key())) {
      sync.report.warnings.add("identityOIDC.key: the server keeps its first key, " + name());
    }
    Item keeper =
        Item.of(
            KEEPER,
            Map.of("key", name(), "ttl", 1, "client_id", "socialweb-keys"),
            requireNonNull(path));
    return sync.once(
            path, wanted, () -> algorithmFor(wanted).chain(algorithm -> ensure(wanted, algorithm)))
        .call(() -> sync.place(keeper, false))
        .replaceWithVoid();
  }

  private Uni<SyncResult> ensure(Declarations.SigningKey wanted, String algorithm) {
    return sync.ensure(
            Item.of(
                requireNonNull(path),
                Map.of(
                    "algorithm", algorithm,
                    "rotation_period", wanted.rotation(),
                    "verification_ttl", wanted.verification(),
                    "allowed_client_ids", List.of("*"))))
        .map(
            result -> {
              if (algorithm.equals(wanted.algorithm())) {
                return result;
              }
              String problem =
                  "identityOIDC.algorithm has changed too often, and stays " + algorithm;
              sync.report.conflict(problem);
              return new SyncResult(problem, false);
            });
  }

  private Uni<String> algorithmFor(Declarations.SigningKey wanted) {
    return sync.session
        .read(requireNonNull(path))
        .map(
            key ->
                key.map(found -> found.path("algorithm").asString("")).orElse(wanted.algorithm()))
        .chain(
            present ->
                present.equals(wanted.algorithm())
                    ? Uni.createFrom().item(present)
                    : sync.session
                        .whole(ServerRecord.KEY_SET)
                        .map(
                            set ->
                                set.path("keys").size() < MAX_PUBLISHED
                                    ? wanted.algorithm()
                                    : present));
  }

  private String name() {
    return requireNonNull(path).substring(KEYS.length());
  }
}
