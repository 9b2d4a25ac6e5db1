package openbao.sync;

import api.Resource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import openbao.client.BaoClient;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.Item;
import openbao.spec.Mount;
import openbao.spec.Policies;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;

/** The part of a {@link Sync} that gives guests their roles, entities and logins. */
final class GuestSync {
  static final Mount MOUNT = new Mount(Mount.AUTH + GuestRole.MOUNT, Mount.CERT, 0);
  static final String ROLES = "identity/oidc/role/";
  static final String ENTITIES = "identity/entity/name/";

  private static final String LOGINS = MOUNT.at() + "/certs/";
  private static final List<String> PREFIXES =
      List.of(ROLES, ENTITIES, LOGINS, Item.POLICIES + "guest-", Item.FILES + "guests/");

  /** A claim that no grant can write, since its name has a slash. */
  private static final String WORKSPACE_CLAIM = Resource.GROUP + "/workspace";

  private final Sync sync;
  private final SigningKeys signing;
  private final Map<String, List<GuestRole>> byEntity;
  private final Set<String> awaited;

  GuestSync(Sync sync, SigningKeys signing, Sync.Guests guests) {
    this.sync = sync;
    this.signing = signing;
    byEntity = guests.roles().stream().collect(Collectors.groupingBy(GuestRole::entity));
    awaited = guests.awaited();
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
          paths.addAll(pathsOf(entity));
        });
    return paths;
  }

  /** What stays of the awaited guests. Without a role, they can log in but fetch nothing. */
  List<String> awaitedPaths() {
    return awaited.stream().flatMap(entity -> pathsOf(entity).stream()).toList();
  }

  private static List<String> pathsOf(String entity) {
    return List.of(
        Item.POLICIES + entity,
        ENTITIES + entity,
        LOGINS + entity,
        Item.FILES + GuestRole.folderOf(entity));
  }

  /** Reading thousands of guests back takes a while, which a revocation must not wait for. */
  Uni<Void> apply(BooleanSupplier superseded) {
    Comparator<List<GuestRole>> newFirst =
        Comparator.comparing(
            roles ->
                roles.stream()
                    .noneMatch(role -> sync.owned.getOrDefault(ROLES + role.name(), "").isEmpty()));
    return Multi.createFrom()
        .iterable(byEntity.values().stream().sorted(newFirst).toList())
        .onItem()
        .transformToUni(
            roles -> {
              sync.report.cutShort = sync.report.cutShort || superseded.getAsBoolean();
              return sync.report.cutShort ? SyncResult.NOTHING_TO_DO : applyEntity(roles);
            })
        .merge(BaoClient.CONNECTIONS)
        .onItem()
        .ignoreAsUni();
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
    ObjectNode claims = Json.MAPPER.readTree(role.template()).asObject();
    claims.put(WORKSPACE_CLAIM, sync.files.record().path());
    return signing.role(role.name(), role.audience(), claims.toString());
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
                GuestRole.MOUNT,
                entity,
                entity,
                List.of(),
                Declarations.TOKEN_TTL,
                Declarations.TOKEN_MAX_TTL)
            .trusting(Item.FILES + guest.folder());
    // A batch token is not stored, and without the default policy it can store nothing either.
    login.body().put("token_type", "batch").put("token_no_default_policy", true);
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
