package cli.leases;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.engine.Takeover;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import cli.leases.LeaseObjects.Found;
import cli.leases.Planner.Step;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import kube.ApiException;
import kube.client.Failures;

/** Takes a file's allocations over. Making one checks every row, and writes nothing. */
public final class Import {
  /** Few enough that a lease waits only a moment for its record, and enough to fill pages. */
  private static final int BATCH = 512;

  /** What one kind has to do. */
  private record Part(StoredLedger ledger, LeaseObjects objects, List<Step> due, List<Step> done) {}

  private final List<Row> rows;
  private final Set<String> trusted;
  private final List<Part> parts = new ArrayList<>();
  private final Map<Row, String> faults = new HashMap<>();

  /**
   * The leases at the trusted paths may get the reference's entries whose keys name no workspace.
   */
  public Import(Installation site, List<Row> rows, Set<String> trusted) {
    this.trusted = trusted;
    this.rows = rows;
    site.checkInstalled();
    Map<LeaseKind, Map<Row, Block>> values = new EnumMap<>(LeaseKind.class);
    for (Row row : rows) {
      Block value = Block.parse(row.value()).orElse(null);
      if (!row.fault().isEmpty()) {
        faults.put(row, row.fault());
      } else if (value == null) {
        faults.put(
            row, "the value \"%s\" is no CIDR block, address or port".formatted(row.value()));
      } else {
        values.computeIfAbsent(value.kind(), kind -> new LinkedHashMap<>()).put(row, value);
      }
    }
    values.forEach((kind, ofKind) -> parts.add(plan(site, kind, ofKind)));
  }

  /** Each bad row with its fault, in the file's order. */
  public List<String> faults() {
    return rows.stream()
        .filter(faults::containsKey)
        .map(row -> row.place() + ": " + faults.get(row))
        .toList();
  }

  /** The grants that the ledger lacks. */
  public List<LeaseRecord> due() {
    return parts.stream().flatMap(part -> part.due().stream()).map(Step::grant).toList();
  }

  /** How many rows it has already. */
  public int done() {
    return parts.stream().mapToInt(part -> part.done().size()).sum();
  }

  /** Makes the leases and records the grants. A row that loses a race joins the faults. */
  public void apply(IntConsumer progress) {
    int count = 0;
    for (Part part : parts) {
      List<Step> due = part.due();
      for (int from = 0, to = 0; from < due.size(); from = to) {
        int depth = depthOf(due.get(from));
        while (to < Math.min(due.size(), from + BATCH) && depthOf(due.get(to)) == depth) {
          to++;
        }
        apply(part, due.subList(from, to));
        count += to - from;
        progress.accept(count);
      }
    }
  }

  /** The host-side leases that the file names and the ledger has. */
  public List<LeaseRecord> heldHostSide() {
    return parts.stream().flatMap(part -> hostSide(part.done()).stream()).toList();
  }

  /** Frees those. */
  public void releaseHostSide() {
    parts.forEach(part -> part.ledger().release(hostSide(part.done())));
  }

  private Part plan(Installation site, LeaseKind kind, Map<Row, Block> values) {
    StoredLedger ledger = new StoredLedger(site, kind);
    Takeover takeover = ledger.takeover();
    Planner planner = new Planner(site, kind, takeover, values.keySet(), trusted);
    Map<Boolean, List<Step>> recorded =
        values.entrySet().stream()
            .sorted(
                Comparator.comparing(
                    each -> each.getKey().parent().isEmpty() ? 0 : each.getValue().length()))
            .flatMap(each -> planner.plan(each.getKey(), each.getValue(), faults::put).stream())
            // In this order a batch has few pages to write.
            .sorted(
                Comparator.comparing(Import::depthOf).thenComparing(step -> step.grant().value()))
            .collect(Collectors.partitioningBy(step -> takeover.isRecorded(step.grant())));
    return new Part(
        ledger,
        planner.objects(),
        requireNonNull(recorded.get(false)),
        requireNonNull(recorded.get(true)));
  }

  /** A lease whose value is refused after all is deleted, or it would take that value later. */
  private void apply(Part part, List<Step> batch) {
    Map<Step, Optional<Found>> made =
        Installation.callEach(
            batch.stream().filter(Step::isNew).toList(), step -> create(part.objects(), step));
    Map<LeaseRecord, Step> grants = new LinkedHashMap<>();
    for (Step step : batch) {
      LeaseRecord grant = step.grant();
      if (!step.isNew()) {
        grants.put(grant, step);
      } else {
        requireNonNull(made.get(step))
            .ifPresent(lease -> grants.put(grant.heldAs(grant.key(), lease.holder()), step));
      }
    }
    part.ledger()
        .record(grants.keySet())
        .forEach(
            (grant, why) -> {
              Step step = requireNonNull(grants.get(grant));
              faults.put(step.row(), why);
              made.getOrDefault(step, Optional.empty()).ifPresent(part.objects()::delete);
            });
  }

  private Uni<Optional<Found>> create(LeaseObjects objects, Step step) {
    return objects
        .create(step.grant().key().workspace(), step.row(), step.grant().value())
        .map(Optional::of)
        .onFailure(failure -> failure instanceof ApiException refusal && refusal.code() < 429)
        .recoverWithItem(
            failure -> {
              faults.put(step.row(), Failures.advice(failure));
              return Optional.empty();
            });
  }

  /** A parent's is less than its child's. */
  private static int depthOf(Step step) {
    Block within = step.grant().within();
    return within == null ? -1 : within.length();
  }

  private static List<LeaseRecord> hostSide(List<Step> steps) {
    return steps.stream().map(Step::grant).filter(grant -> grant.holder() == null).toList();
  }
}
