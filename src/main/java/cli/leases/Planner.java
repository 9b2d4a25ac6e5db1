package cli.leases;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.engine.Takeover;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.ParentBlock;
import alloc.policy.LeaseRequest;
import alloc.policy.NestedChooser;
import alloc.policy.Pool;
import alloc.policy.Refusal;
import alloc.policy.ShownGrant;
import alloc.policy.ValidWish;
import alloc.values.Block;
import alloc.values.BlockIndex;
import cli.leases.LeaseObjects.Found;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** Checks the rows of one kind against each other, the leases and the ledger. It writes nothing. */
final class Planner {
  private static final Pattern OBJECT_NAME =
      Pattern.compile(
          "(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");

  private static final int MOST_NAMED = 5;

  /** Why a row cannot be imported. */
  private static final class BadRow extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadRow(String why) {
      super(why, null, false, false);
    }
  }

  /**
   * A good row.
   *
   * @param grant what is to be recorded. If {@code isNew}, its holder's uid is a stand-in.
   * @param isNew whether its lease must be made first
   */
  record Step(Row row, LeaseRecord grant, boolean isNew) {}

  private final LeaseKind kind;
  private final Takeover takeover;
  private final LeaseObjects objects;
  private final Map<String, List<Found>> byHolderRef;
  private final Set<String> trusted;
  private final Map<String, Step> byHolder = new HashMap<>();
  private final BlockIndex<Step> byValue = new BlockIndex<>();

  /** By workspace, how many rows have no name, cluster or purpose. */
  private final Map<String, Long> anonymous;

  Planner(
      Installation site,
      LeaseKind kind,
      Takeover takeover,
      Collection<Row> rows,
      Set<String> trusted) {
    this.trusted = trusted;
    this.kind = kind;
    this.takeover = takeover;
    objects =
        new LeaseObjects(
            site,
            kind,
            Stream.concat(
                    trusted.stream(),
                    rows.stream()
                        .filter(row -> !row.name().isEmpty() || !row.holderRef().isEmpty())
                        .map(Planner::pathOf))
                .filter(Names::isPath)
                .collect(Collectors.toSet()));
    for (String path : trusted) {
      if (!path.equals("root") && !objects.isServedIn(path)) {
        throw new IllegalArgumentException(
            "--trust names %s, which is no workspace with %s leases".formatted(path, kind.noun()));
      }
    }
    byHolderRef =
        rows.stream().allMatch(row -> row.holderRef().isEmpty()) ? Map.of() : objects.byHolderRef();
    anonymous =
        rows.stream()
            .filter(Planner::isAnonymous)
            .collect(Collectors.groupingBy(Planner::pathOf, Collectors.counting()));
  }

  LeaseObjects objects() {
    return objects;
  }

  /** Takes a row, after that of its parent. Of two that clash, the later is the bad one. */
  Optional<Step> plan(Row row, Block value, BiConsumer<Row, String> bad) {
    try {
      Step step = stepOf(row, value);
      LeaseRecord grant = step.grant();
      Step twin = byHolder.get(grant.holderId());
      if (twin != null) {
        throw new BadRow(
            "%s has the same lease, with %s".formatted(twin.row().place(), twin.grant().value()));
      }
      if (!takeover.isRecorded(grant)) {
        checkPool(row, grant);
        refuseIf(takeover.obstacleTo(grant));
      }
      refuseIf(
          byValue.overlapping(value).stream()
              .filter(other -> other.grant().conflictsWith(grant))
              .findFirst()
              .map(
                  other ->
                      "%s overlaps %s of %s"
                          .formatted(value, other.grant().value(), other.row().place())));
      byHolder.put(grant.holderId(), step);
      byValue.add(value, step);
      return Optional.of(step);
    } catch (BadRow e) {
      bad.accept(row, requireNonNull(e.getMessage()));
      return Optional.empty();
    }
  }

  private Step stepOf(Row row, Block value) {
    // An application may have given its key any text as the workspace.
    LeaseKey verbatim = new LeaseKey(row.workspace(), row.cluster(), row.purpose());
    boolean known = row.name().isEmpty() && takeover.valuesOf(verbatim.toString()).contains(value);
    String path = known ? row.workspace() : pathOf(row);
    if (!known && !(Names.isPath(path) && (path + ":").startsWith("root:"))) {
      throw new BadRow(
          "the workspace \"%s\" is no path such as root:acme".formatted(row.workspace()));
    }
    Found found =
        row.holderRef().isEmpty()
            ? objects.find(path, row.name())
            : known ? null : holderOfKey(row, value);
    LeaseRequest request = found != null ? requestOf(found) : requestOf(row, path, value);
    ValidWish wanted = ValidWish.of(kind, request);
    refuseIf(Optional.ofNullable(wanted.refusal()).map(Refusal::message));
    Pool pool = takeover.poolOf(value);
    LeaseRecord grant =
        LeaseRecord.proposed(
            value,
            pool == null ? "" : pool.name(),
            request.key(),
            requireNonNullElse(row.since(), Instant.now()),
            request.holder(),
            wanted.parent().isEmpty() ? null : parentOf(request, wanted, value));
    if (found != null && !takeover.isRecorded(grant)) {
      ShownGrant shown = found.lease().shown();
      String lease = "the lease %s in %s".formatted(request.name(), request.key().workspace());
      if (!shown.equals(ShownGrant.NOTHING) && !shown.is(value)) {
        throw new BadRow(lease + " has " + shown.value() + " already");
      } else if (!wanted.isMetBy(grant, pool) || request.deleting()) {
        throw new BadRow(lease + " exists, and its spec does not allow " + value);
      }
    }
    return new Step(row, grant, found == null && request.holder() != null);
  }

  /**
   * The lease that gets an entry of the reference; null if it becomes host-side. A tenant chooses
   * the key that its lease shows, so the workspace must come from the file or the administrator.
   */
  private @Nullable Found holderOfKey(Row row, Block value) {
    List<Found> showing = byHolderRef.getOrDefault(row.holderRef(), List.of());
    for (Found found : showing) {
      if (takeover.valuesOf(found.holder().uid()).contains(value)) {
        return found;
      }
    }
    Set<String> paths =
        (row.holderRef() + "/").startsWith(row.workspace() + "/")
            ? Set.of(row.workspace())
            : trusted;
    List<Found> oldestOfEach =
        paths.stream()
            .flatMap(path -> showing.stream().filter(found -> objects.isAt(path, found)).limit(1))
            .toList();
    if (paths.isEmpty() && !showing.isEmpty()) {
      throw new BadRow(
          "its key %s names no workspace, so any tenant can show it, as %s; name the rightful workspace with --trust"
              .formatted(row.holderRef(), describe(showing)));
    } else if (oldestOfEach.size() > 1) {
      throw new BadRow(
          "several trusted workspaces show its key %s, as %s; first import it for the rightful lease, from a CSV"
              .formatted(row.holderRef(), describe(oldestOfEach)));
    }
    return oldestOfEach.isEmpty() ? null : oldestOfEach.get(0);
  }

  private static String describe(List<Found> leases) {
    return leases.stream()
            .limit(MOST_NAMED)
            .map(found -> "the lease " + found.holder().name() + " in " + found.workspace().path())
            .collect(Collectors.joining(" and "))
        + (leases.size() > MOST_NAMED ? " and others" : "")
        + (leases.size() == 1 ? " does" : " do");
  }

  private static LeaseRequest requestOf(Found found) {
    LeaseObject lease = found.lease();
    return new LeaseRequest(
        lease.key(found.workspace()),
        found.holder(),
        lease.wish(),
        "",
        "",
        lease.shown(),
        lease.resource().deleting());
  }

  private LeaseRequest requestOf(Row row, String path, Block value) {
    Wish wish = new Wish("", 0, value.toString(), "", row.parent());
    if (row.name().isEmpty()) {
      return LeaseRequest.byHost(hostKeyOf(row, path, value), wish);
    } else if (!OBJECT_NAME.matcher(row.name()).matches()
        || LeaseObject.isReserved(kind, row.name())) {
      throw new BadRow(
          "\"%s\" cannot be a lease's name; use letters, digits, dashes and dots"
              .formatted(row.name()));
    } else if (!objects.isServedIn(path)) {
      throw new BadRow(
          "there is no workspace %s in which you can make %s leases".formatted(path, kind.noun()));
    }
    Holder holder = new Holder(objects.idOf(path), row.name(), standIn(path, row.name()), true);
    boolean unsaid = row.cluster().isEmpty() && row.purpose().isEmpty();
    LeaseKey key = new LeaseKey(path, row.cluster(), unsaid ? row.name() : row.purpose());
    return new LeaseRequest(key, holder, wish, "", "", ShownGrant.NOTHING, false);
  }

  /** A key has one value, so rows that would share the bare key get their value as the purpose. */
  private LeaseKey hostKeyOf(Row row, String path, Block value) {
    LeaseKey plain = new LeaseKey(path, row.cluster(), row.purpose());
    LeaseKey named = new LeaseKey(path, "", value.toString().replace('/', '_'));
    if (!isAnonymous(row) || takeover.valuesOf(plain.toString()).contains(value)) {
      return plain;
    }
    boolean alone =
        anonymous.getOrDefault(path, 0L) == 1
            && takeover.valuesOf(plain.toString()).isEmpty()
            && takeover.valuesOf(named.toString()).isEmpty();
    return alone ? plain : named;
  }

  private ParentBlock parentOf(LeaseRequest request, ValidWish wanted, Block value) {
    String path = request.key().workspace();
    Found found = objects.find(path, wanted.parent());
    String id = found == null ? standIn(path, wanted.parent()) : found.holder().uid();
    Step planned = byHolder.get(id);
    List<Block> held = planned == null ? takeover.valuesOf(id) : List.of(planned.grant().value());
    if (kind == LeaseKind.PORT) {
      throw new BadRow("a port has no parent");
    } else if (held.size() != 1) {
      throw new BadRow(
          "its parent %s is no good row, and no lease that holds a wider block"
              .formatted(wanted.parent()));
    }
    refuseIf(Optional.of(NestedChooser.faultOf(value, held.get(0))).filter(why -> !why.isEmpty()));
    return new ParentBlock(wanted.parent(), held.get(0));
  }

  /** Only the checks that catch a slip of the pen apply. */
  private void checkPool(Row row, LeaseRecord grant) {
    Block value = grant.value();
    Pool pool = takeover.poolOf(value);
    if (pool == null) {
      throw new BadRow(
          value
              + " is in no pool; add one for it, with closed: true if it is to grant nothing new");
    } else if (!row.pool().isEmpty() && !row.pool().equals(pool.name())) {
      throw new BadRow("%s is in pool %s, not %s".formatted(value, pool.name(), row.pool()));
    } else if (!pool.allows(value.length())) {
      throw new BadRow(
          "%s is wider than pool %s allows; its minPrefixLength is %d"
              .formatted(value, pool.name(), pool.shortest()));
    }
  }

  private static void refuseIf(Optional<String> why) {
    if (why.isPresent()) {
      throw new BadRow(why.get());
    }
  }

  /** A namespace's name stands for its path. */
  private static String pathOf(Row row) {
    String typed = row.workspace();
    return Names.isDnsLabel(typed) && !typed.equals("root") ? Names.pathOf(typed) : typed;
  }

  private static boolean isAnonymous(Row row) {
    return row.name().isEmpty() && row.cluster().isEmpty() && row.purpose().isEmpty();
  }

  private static String standIn(String path, String name) {
    return path + " " + name;
  }
}
