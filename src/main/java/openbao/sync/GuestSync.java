package openbao.sync;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import openbao.client.BaoClient;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.Item;
import openbao.spec.Mount;
import openbao.spec.Policies;
import org.jspecify.annotations.Nullable;
import util.Unis;

/** The part of a {@link Sync} that gives guests their roles, entities and logins. */
final class GuestSync {
  static final Mount MOUNT = new Mount(Mount.AUTH + "guest", Mount.CERT, 0);
  static final String ROLES = "identity/oidc/role/";
  static final String ENTITIES = "identity/entity/name/";

  private static final String LOGINS = MOUNT.at() + "/certs/";
  private static final List<String> PREFIXES =
      List.of(ROLES, ENTITIES, LOGINS, Item.POLICIES + "guest-", Item.FILES + "guests/");

  private final Sync sync;
  private final Declarations.@Nullable SigningKey signing;
  private final Map<String, List<GuestRole>> byEntity;

  GuestSync(Sync sync, Declarations.@Nullable SigningKey signing, List<GuestRole> roles) {
    this.sync = sync;
    this.signing = signing;
    byEntity = roles.stream().collect(Collectors.groupingBy(GuestRole::entity));
  }

  /** Whether an owned path exists for guests' sake. */
  static boolean covers(String path) {
    return path.equals(Mount.endpoint(MOUNT.at())) || PREFIXES.stream().anyMatch(path::startsWith);
  }

  /** Every path that {@link #apply} writes. */
  List<String> paths() {
    List<String> paths = new ArrayList<>();
    byEntity.forEach(
        (entity, roles) -> {
          roles.forEach(role -> paths.add(ROLES + role.name()));
          paths.add(Item.POLICIES + entity);
          paths.add(ENTITIES + entity);
          paths.add(LOGINS + entity);
          paths.add(Item.FILES + roles.get(0).folder());
        });
    return paths;
  }

  Uni<List<SyncResult>> apply() {
    return Multi.createFrom()
        .iterable(byEntity.values())
        .onItem()
        .transformToUni(this::applyEntity)
        .merge(BaoClient.CONNECTIONS)
        .collect()
        .asList();
  }

  private Uni<SyncResult> applyEntity(List<GuestRole> roles) {
    Set<String> names =
        roles.stream().map(GuestRole::name).collect(Collectors.toCollection(TreeSet::new));
    GuestRole any = roles.get(0);
    Map<String, SyncResult> results = sync.report.guests;
    return Unis.each(
            roles,
            role ->
                sync.once(ROLES + role.name(), role, () -> sync.ensure(tokenRole(role)))
                    .invoke(result -> results.put(role.name(), result)))
        .chain(() -> sync.once(ENTITIES + any.entity(), names, () -> admit(any, names)))
        .invoke(entity -> names.forEach(name -> results.merge(name, entity, SyncResult::and)));
  }

  private Item tokenRole(GuestRole role) {
    Declarations.SigningKey key = requireNonNull(signing);
    return Item.of(
        ROLES + role.name(),
        Map.of(
            "key", key.key(),
            "ttl", key.tokenTtl(),
            "client_id", role.audience(),
            "template", role.template()));
  }

  /** The login comes last: without its alias, a login would make an entity of its own. */
  private Uni<SyncResult> admit(GuestRole guest, Set<String> roles) {
    String entity = guest.entity();
    String rules =
        roles.stream()
            .map(role -> Policies.rule("identity/oidc/token/" + role, "read"))
            .collect(Collectors.joining());
    Item identity =
        Item.of(
            ENTITIES + entity, Map.of("policies", List.of(entity), "disabled", false), MOUNT.at());
    Item login =
        Item.certRole(
                "guest",
                entity,
                entity,
                List.of(),
                Declarations.TOKEN_TTL,
                Declarations.TOKEN_MAX_TTL)
            .trusting(Item.FILES + guest.folder());
    return sync.ensure(Item.policy(entity, rules))
        .chain(then(() -> sync.ensure(identity)))
        .chain(then(() -> ensureAlias(entity)))
        .chain(then(() -> sync.ensure(login)));
  }

  private static Function<SyncResult, Uni<? extends SyncResult>> then(
      Supplier<Uni<SyncResult>> next) {
    return soFar -> soFar.failed() ? Uni.createFrom().item(soFar) : next.get().map(soFar::and);
  }

  private Uni<SyncResult> ensureAlias(String entity) {
    Item alias =
        Item.of(
            "identity/entity-alias",
            Map.of("name", entity, "mount_accessor", sync.accessor(MOUNT.at())));
    boolean hadOne = !sync.owned.getOrDefault(LOGINS + entity, "").isEmpty();
    return sync.session
        .get(ENTITIES + entity)
        .chain(
            stored ->
                stored.path("aliases").valueStream().anyMatch(alias::matches)
                    ? SyncResult.NOTHING_TO_DO
                    : sync.write(
                            alias.path(),
                            alias.with("canonical_id", stored.path("id").asString("")).body())
                        .replaceWith(new SyncResult("", hadOne)));
  }
}
