package openbao.sync;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import openbao.client.BaoSession;
import openbao.files.Authority;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.Item;
import openbao.spec.Mount;
import openbao.spec.Policies;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Digests;
import util.Json;
import util.Unis;

/**
 * One pass over a server's configuration. It first ends the access that is no longer wanted, which
 * needs nothing else to work. Then come mounts, every {@link Item}, guests and the rest of the
 * pruning, and last what may wait for a JWT issuer. A failure is noted in the report and stops only
 * what depends on it.
 */
public final class Sync {
  private static final Pattern PKI_ROLE = Pattern.compile("[^/]+/roles/[^/]+");

  /**
   * The guests that a pass is to leave in place.
   *
   * @param roles every guest role that is to exist
   * @param awaited guests without a role that keep their entity and certificate for now
   */
  public record Guests(List<GuestRole> roles, Set<String> awaited) {}

  final BaoSession session;
  final ServerFiles files;
  final SyncReport report;
  final Instant now;

  /** This pass's copy of {@link Journal#owned}. */
  final Map<String, String> owned;

  /** The mounts that the server has, by {@link Mount#at}. */
  final Map<String, JsonNode> listed = new HashMap<>();

  /** What is in place of all that an {@link Item#needs}. */
  final Set<String> usable = new HashSet<>();

  private final Map<String, Object> verified;
  private final Uni<Authority> authority;
  private final Revoker revoker = new Revoker(this);
  private final Map<String, String> keyIds = new HashMap<>();

  /** Why the journal cannot be written, in which case nothing new may be made. */
  private @Nullable SyncResult unrecorded;

  /**
   * Prepares a pass. {@code verified} outlives it and holds what is known to be in place: such
   * objects cost no request until the caller empties the map, which makes the next pass a full one.
   */
  public Sync(
      BaoSession session,
      ServerFiles files,
      Map<String, Object> verified,
      SyncReport report,
      Instant now) {
    this.session = session;
    this.files = files;
    owned = new TreeMap<>(files.journal().owned());
    this.verified = verified;
    this.report = report;
    this.now = now;
    authority = files.io(() -> new Authority(files, now)).memoize().indefinitely();
  }

  /**
   * Runs the pass.
   *
   * @param known null if the guests are not known, which leaves them as they are
   * @param superseded whether another pass is waiting, to which the guests that are left give way
   */
  public Uni<Void> run(Declarations declared, @Nullable Guests known, BooleanSupplier superseded) {
    declared.clients().forEach(client -> keyIds.put(client.folder(), client.keyId()));
    SigningKeys signing = new SigningKeys(this, declared.signing());
    GuestSync guests =
        new GuestSync(this, signing, requireNonNullElse(known, new Guests(List.of(), Set.of())));
    List<Mount> mounts = new ArrayList<>(declared.mounts());
    if (known != null && declared.signing() != null) {
      mounts.add(GuestSync.MOUNT);
    }
    Safeguards safeguards = new Safeguards(this);
    List<Item> items = new ArrayList<>(safeguards.items(mounts.contains(GuestSync.MOUNT)));
    declared.items().forEach(item -> items.add(Revoker.behindItsCrl(item)));
    List<String> others = new ArrayList<>(guests.paths());
    others.addAll(signing.paths());
    others.addAll(Revoker.crlsOf(items).keySet());
    declared.clients().forEach(client -> others.add(Item.FILES + client.folder()));
    declared.issuers().forEach(issuer -> others.add(issuer.path()));
    Set<String> wanted = new HashSet<>(others);
    wanted.addAll(guests.awaitedPaths());
    mounts.forEach(mount -> wanted.add(Mount.endpoint(mount.at())));
    items.forEach(item -> wanted.add(item.path()));
    Predicate<String> keeps =
        path -> wanted.contains(path) || (known == null && GuestSync.covers(path));
    verified.keySet().removeIf(path -> owned.containsKey(path) && !keeps.test(path));

    Pruner pruner = new Pruner(this, keeps);
    return pruner
        .removeAccess()
        .call(revoker::endTokens)
        .call(() -> placeMounts(mounts))
        .call(() -> own(others.stream()))
        .call(() -> revoker.copyCrls(items))
        .call(() -> own(items.stream().filter(this::isUnblocked).map(Item::path)))
        .call(() -> Unis.each(items, item -> place(item, declared.isDefault(item))))
        .call(revoker::endTokens)
        .call(signing::apply)
        .call(() -> guests.apply(superseded))
        .call(safeguards::apply)
        .call(() -> new KvCount(this).count(declared.folders()))
        .call(pruner::removeTheRest)
        .call(() -> Unis.all(declared.issuers(), issuer -> place(issuer, false)))
        .eventually(() -> own(Stream.of()));
  }

  boolean isOpenBao() {
    return files.record().release().isOpenBao();
  }

  private Uni<Void> placeMounts(List<Mount> mounts) {
    return listMounts()
        .chain(
            () -> {
              int most = session.client().settings().limits().mounts();
              List<Mount> refused =
                  missing(mounts).skip(Math.max(0, most - listed.size())).toList();
              for (Mount mount : refused) {
                report.conflict(
                    "mount %s: the server has its %d mounts, undeclared ones included"
                        .formatted(mount.at(), most));
              }
              List<Mount> placed = mounts.stream().filter(any -> !refused.contains(any)).toList();
              return own(missing(placed).map(mount -> Mount.endpoint(mount.at())))
                  .call(() -> Unis.each(placed, mount -> attempt(() -> ensure(mount))))
                  .call(() -> Unis.when(missing(placed).findAny().isPresent(), this::listMounts));
            });
  }

  Uni<SyncResult> place(Item item, boolean isDefault) {
    return once(item.path(), item, () -> isDefault ? ensureDefault(item) : ensure(item));
  }

  /** Does the work unless the same was verified under this path since the last full pass. */
  Uni<SyncResult> once(String path, Object wanted, Supplier<Uni<SyncResult>> work) {
    if (wanted.equals(verified.get(path))) {
      usable.add(path);
      return SyncResult.NOTHING_TO_DO;
    }
    verified.remove(path);
    return attempt(work)
        .invoke(
            result -> {
              if (!result.failed()) {
                verified.put(path, wanted);
                usable.add(path);
              }
            });
  }

  /** Turns a failure into a result, so that it stops nothing else. */
  Uni<SyncResult> attempt(Supplier<Uni<SyncResult>> work) {
    return Uni.createFrom().deferred(work::get).onFailure().recoverWithItem(report::failed);
  }

  /** Writes an object if it is missing, was declared anew or reads differently. */
  Uni<SyncResult> ensure(Item declared) {
    String path = declared.path();
    String before = owned.getOrDefault(path, "");
    if (!isUnblocked(declared)) {
      report.pending.add(path);
      String need =
          declared.needs().stream().filter(any -> !usable.contains(any)).sorted().toList().get(0);
      return Uni.createFrom().item(new SyncResult(path + " waits for " + need, false));
    } else if (unrecorded != null && before.isEmpty()) {
      return Uni.createFrom().item(unrecorded);
    }
    return complete(declared)
        .chain(
            item -> {
              String digest = Digests.shortSha256(item.body().toString());
              boolean sameBody = digest.equals(before);
              Runnable written =
                  () -> {
                    owned.put(path, digest);
                    if (!sameBody && !before.isEmpty()) {
                      revoker.outdate(path);
                    }
                  };
              return session
                  .read(path)
                  .chain(
                      stored ->
                          sameBody && stored.filter(item::matches).isPresent()
                              ? SyncResult.NOTHING_TO_DO
                              : write(path, item.body())
                                  .invoke(written)
                                  .replaceWith(new SyncResult("", sameBody)));
            });
  }

  /** A lower limit destroys versions, so the default is only for Tenure's mounts that have none. */
  private Uni<SyncResult> ensureDefault(Item config) {
    if (!isUnblocked(config)) {
      return ensure(config);
    }
    boolean ours = config.needs().stream().map(Mount::endpoint).allMatch(owned::containsKey);
    return session
        .get(config.path())
        .chain(
            stored ->
                ours && stored.path("max_versions").asLong(0) == 0
                    ? write(config.path(), config.body())
                    : SyncResult.NOTHING_TO_DO);
  }

  Uni<SyncResult> write(String path, Object body) {
    return session
        .write(path, body)
        .invoke(() -> report.changed("wrote " + path))
        .replaceWith(SyncResult.IN_PLACE);
  }

  /** Deletes an object, and marks the tokens that it may have given. */
  Uni<SyncResult> delete(String path) {
    return session
        .delete(path)
        .invoke(
            () -> {
              report.changed("removed " + path);
              owned.remove(path);
              verified.remove(path);
              revoker.outdate(path);
            })
        .replaceWith(SyncResult.IN_PLACE);
  }

  String accessor(String at) {
    return listed.getOrDefault(at, Json.object()).path("accessor").asString("");
  }

  /** Empty if there is no such mount. */
  String typeAt(String at) {
    return Mount.typeOf(listed.getOrDefault(at, Json.object()));
  }

  private boolean isUnblocked(Item item) {
    return usable.containsAll(item.needs());
  }

  /** Fills in what is known only once the product, the mounts and the certificates are. */
  private Uni<Item> complete(Item item) {
    String source = item.certificate();
    if (item.path().startsWith(Item.POLICIES)) {
      String text =
          Policies.ACCESSOR
              .matcher(item.body().path("policy").asString())
              .replaceAll(mount -> Matcher.quoteReplacement(accessor(Mount.AUTH + mount.group(1))));
      return Uni.createFrom().item(item.with("policy", text));
    } else if (isOpenBao() && PKI_ROLE.matcher(item.path()).matches()) {
      return Uni.createFrom().item(item.with("not_after_bound", "ttl-limited"));
    } else if (source.isEmpty()) {
      return Uni.createFrom().item(item);
    }
    Uni<String> pem =
        source.startsWith(Item.FILES)
            ? authority.chain(ca -> files.io(() -> certificate(ca, item)))
            : session.get(source + "/cert/ca").map(ca -> ca.path("certificate").asString(""));
    return pem.map(text -> item.with("certificate", text));
  }

  private String certificate(Authority ca, Item role) throws IOException {
    String folder = role.certificate().substring(Item.FILES.length());
    return folder.equals(ServerFiles.AUTHORITY)
        ? ca.pem()
        : ca.client(
            folder,
            role.body().at("/allowed_common_names/0").asString(),
            keyIds.getOrDefault(folder, ""));
  }

  /** Records paths before they are created, so that a crash leaves nothing that is never pruned. */
  private Uni<Void> own(Stream<String> paths) {
    paths.forEach(path -> owned.putIfAbsent(path, ""));
    return files
        .update(journal -> journal.withOwned(owned))
        .onFailure()
        .recoverWithUni(failure -> Unis.done().invoke(() -> unrecorded = report.failed(failure)));
  }

  private Stream<Mount> missing(List<Mount> mounts) {
    return mounts.stream().filter(mount -> !listed.containsKey(mount.at()));
  }

  /** Mounts are read from the lists, because the server answers 400 for a missing one. */
  private Uni<Void> listMounts() {
    return listMounts("sys/mounts", "").chain(() -> listMounts("sys/auth", Mount.AUTH));
  }

  private Uni<Void> listMounts(String path, String prefix) {
    return session
        .get(path)
        .invoke(
            all ->
                all.forEachEntry(
                    (name, mount) -> listed.put(prefix + name.replaceAll("/$", ""), mount)))
        .replaceWithVoid();
  }

  private Uni<SyncResult> ensure(Mount mount) {
    String endpoint = Mount.endpoint(mount.at());
    JsonNode present = listed.get(mount.at());
    Uni<SyncResult> placed = SyncResult.NOTHING_TO_DO;
    if (present == null && unrecorded != null) {
      return placed;
    } else if (present == null) {
      // Whatever lived in an earlier mount at this path went with it.
      verified.clear();
      placed = write(endpoint, mount.body());
    } else if (!Mount.typeOf(present).equals(mount.type())) {
      report.conflict(
          "mount %s is %s, not %s".formatted(mount.at(), Mount.typeOf(present), mount.type()));
      return placed;
    } else if (!mount.at().startsWith(Mount.AUTH)
        && present.at("/config/max_lease_ttl").asLong(0) != mount.maxLease()) {
      String lease = mount.maxLease() == 0 ? "system" : mount.maxLease() + "s";
      placed = write(endpoint + "/tune", Map.of("max_lease_ttl", lease));
    }
    return placed
        .call(() -> Unis.when(mount.type().equals(Mount.PKI), new PkiRoot(this, mount)::ensure))
        .invoke(() -> usable.add(mount.at()));
  }
}
