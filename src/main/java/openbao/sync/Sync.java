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
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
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
 * One pass over a server's configuration: mounts, then every {@link Item}, then guests, then
 * pruning. A failure is noted in the report and stops only what depends on it.
 */
public final class Sync {
  final BaoSession session;
  final ServerFiles files;

  final SyncReport report;
  final Instant now;

  /** This pass's copy of {@link Journal#owned}. */
  final Map<String, String> owned;

  /** The mounts that the server has, by {@link Mount#at}. */
  final Map<String, JsonNode> listed = new HashMap<>();

  private final Map<String, Object> verified;
  private final Set<String> usable = new HashSet<>();
  private final Uni<Authority> authority;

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
   * @param roles every guest role that is to exist, or null if that is not known, which leaves
   *     guests as they are
   */
  public Uni<Void> run(Declarations declared, @Nullable List<GuestRole> roles) {
    GuestSync guests =
        new GuestSync(this, declared.signing(), requireNonNullElse(roles, List.of()));
    List<Mount> mounts = new ArrayList<>(declared.mounts());
    if (roles != null && declared.signing() != null) {
      mounts.add(GuestSync.MOUNT);
    }
    List<Item> items = new ArrayList<>(declared.items());
    items.add(0, Declarations.CORE_ROLE.trusting(Item.FILES + ServerFiles.AUTHORITY));
    List<String> others = new ArrayList<>(guests.paths());
    declared.clients().forEach(client -> others.add(Item.FILES + client.folder()));
    Set<String> wanted = new HashSet<>(others);
    mounts.forEach(mount -> wanted.add(Mount.endpoint(mount.at())));
    items.forEach(item -> wanted.add(item.path()));
    Predicate<String> keeps =
        path -> wanted.contains(path) || (roles == null && GuestSync.covers(path));
    return placeMounts(mounts)
        .call(
            () ->
                own(
                    Stream.concat(
                        items.stream().filter(this::isUnblocked).map(Item::path), others.stream())))
        .call(() -> Unis.each(items, item -> place(item, declared.isDefault(item))))
        .call(guests::apply)
        .invoke(() -> verified.keySet().removeIf(keeps.negate()))
        .call(() -> new Pruner(this).removeAllBut(keeps))
        .call(() -> own(Stream.of()))
        .call(() -> Unis.each(declared.folders(), folder -> attempt(() -> count(folder))));
  }

  private Uni<Void> placeMounts(List<Mount> mounts) {
    return listMounts()
        .call(() -> own(missing(mounts).map(mount -> Mount.endpoint(mount.at()))))
        .call(() -> Unis.each(mounts, mount -> attempt(() -> ensure(mount))))
        .call(() -> Unis.when(missing(mounts).findAny().isPresent(), this::listMounts));
  }

  private Uni<SyncResult> place(Item item, boolean isDefault) {
    return once(item.path(), item, () -> isDefault ? ensureDefault(item) : ensure(item));
  }

  /** Does the work unless the same was verified under this path since the last full pass. */
  Uni<SyncResult> once(String path, Object wanted, Supplier<Uni<SyncResult>> work) {
    if (wanted.equals(verified.get(path))) {
      return SyncResult.NOTHING_TO_DO;
    }
    verified.remove(path);
    return attempt(work)
        .invoke(
            result -> {
              if (!result.failed()) {
                verified.put(path, wanted);
              }
            });
  }

  /** Turns a failure into a result, so that it stops nothing else. */
  Uni<SyncResult> attempt(Supplier<Uni<SyncResult>> work) {
    return Uni.createFrom().deferred(work::get).onFailure().recoverWithItem(report::failed);
  }

  /** Writes an object if it is missing, was declared anew or reads differently. */
  Uni<SyncResult> ensure(Item declared) {
    if (!isUnblocked(declared)) {
      report.pending.add(declared.path());
      return Uni.createFrom().item(new SyncResult(declared.path() + " waits for its mount", false));
    }
    return complete(declared)
        .chain(
            item -> {
              String digest = Digests.shortSha256(item.body().toString());
              boolean sameBody = digest.equals(owned.get(item.path()));
              return session
                  .read(item.path())
                  .chain(
                      stored ->
                          sameBody && stored.filter(item::matches).isPresent()
                              ? SyncResult.NOTHING_TO_DO
                              : write(item.path(), item.body())
                                  .invoke(() -> owned.put(item.path(), digest))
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

  String accessor(String at) {
    return listed.getOrDefault(at, Json.object()).path("accessor").asString("");
  }

  private boolean isUnblocked(Item item) {
    return usable.containsAll(item.needs());
  }

  /** Fills in what is known only once the mounts and certificates exist. */
  private Uni<Item> complete(Item item) {
    String source = item.certificate();
    if (item.path().startsWith(Item.POLICIES)) {
      String text =
          Policies.ACCESSOR
              .matcher(item.body().path("policy").asString())
              .replaceAll(mount -> Matcher.quoteReplacement(accessor(Mount.AUTH + mount.group(1))));
      return Uni.createFrom().item(item.with("policy", text));
    } else if (source.isEmpty()) {
      return Uni.createFrom().item(item);
    }
    Uni<String> pem =
        source.startsWith(Item.FILES)
            ? authority.chain(ca -> files.io(() -> certificate(ca, item)))
            : session.get(source + "/cert/ca").map(ca -> ca.path("certificate").asString(""));
    return pem.map(text -> item.with("certificate", text));
  }

  private static String certificate(Authority ca, Item role) throws IOException {
    String folder = role.certificate().substring(Item.FILES.length());
    return folder.equals(ServerFiles.AUTHORITY)
        ? ca.pem()
        : ca.leaf(folder, role.body().at("/allowed_common_names/0").asString());
  }

  /** Records paths before they are created, so that a crash leaves nothing that is never pruned. */
  private Uni<Void> own(Stream<String> paths) {
    paths.forEach(path -> owned.putIfAbsent(path, ""));
    return files.update(journal -> journal.withOwned(owned));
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
    if (present == null) {
      // Whatever lived in an earlier mount at this path went with it.
      verified.clear();
      placed = write(endpoint, mount.body());
    } else if (!Mount.typeOf(present).equals(mount.type())) {
      report.conflicts.add(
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

  /** Only names are listed: no stored secret is ever read. */
  private Uni<SyncResult> count(Declarations.KvFolder listing) {
    String folder = listing.mount() + "/" + listing.prefix();
    if (!usable.contains(listing.mount())) {
      report.pending.add(folder);
      return SyncResult.NOTHING_TO_DO;
    }
    return session
        .list(listing.path())
        .invoke(
            names -> {
              long others = names.stream().filter(name -> !listing.keys().contains(name)).count();
              if (others > 0) {
                report.warnings.add("kv " + folder + ": " + others + " undeclared kept");
              }
            })
        .replaceWith(SyncResult.IN_PLACE);
  }
}
