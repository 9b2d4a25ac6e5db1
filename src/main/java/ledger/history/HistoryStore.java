package ledger.history;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.pages.Holding;
import alloc.values.Block;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import kube.ApiException;
import kube.Workspace;
import kube.client.ApiClient;
import kube.client.Keying;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import settings.HistorySettings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;
import util.Unis;
import util.Urls;

/**
 * The holdings that have ended. Each top-level tenant has segments of its own, so one tenant's
 * churn pushes out only its own past. Every write is conditional, so any replica may append.
 *
 * @param configMaps the URL of the home namespace's ConfigMaps
 */
public record HistoryStore(ApiClient api, String configMaps, HistorySettings settings) {

  /** Whose segments a holding goes to. Unverified workspaces count as one tenant. */
  public record Shelf(LeaseKind kind, String tenant) {
    public static Shelf of(Holding holding) {
      Workspace workspace = new Workspace("", holding.key().workspace(), holding.verified());
      return new Shelf(holding.value().kind(), workspace.tenant());
    }

    String name(String segment) {
      return "history-%s-%s-%s"
          .formatted(Segment.labelOf(kind), Digests.shortSha256(tenant), segment);
    }
  }

  /** The holdings that overlap a value and ended within the retention. */
  public Uni<List<Holding>> overlapping(Block value, Instant now) {
    LeaseKind kind = value.kind();
    Instant oldest = now.minus(settings.retention());
    List<Holding> found = new ArrayList<>();
    return api.list(
            selecting(Segment.LABEL + "=" + Segment.labelOf(kind)),
            Keying.VERBATIM,
            false,
            segment ->
                Segment.read(segment.tree())
                    .holdings(kind)
                    .filter(each -> each.value().overlaps(value))
                    .filter(each -> requireNonNull(each.until()).isAfter(oldest))
                    .forEach(found::add))
        .replaceWith(found);
  }

  /**
   * Stores holdings, and takes each from its list once it is stored. A conflict is a failure, after
   * which the call is repeated with what is left.
   *
   * @param perhapsStored holdings that are stored only if no segment can have them already
   */
  public Uni<Void> append(Shelf shelf, List<Holding> holdings, List<Holding> perhapsStored) {
    return api.get(configMaps, shelf.name("head"), Keying.VERBATIM)
        .chain(
            stored -> {
              Segment head =
                  stored.map(ObjectVersion::tree).map(Segment::read).orElse(Segment.FIRST);
              perhapsStored.stream()
                  .filter(each -> requireNonNull(each.until()).isAfter(head.after()))
                  .forEach(holdings::add);
              perhapsStored.clear();
              Set<Holding.Identity> known =
                  head.holdings(shelf.kind()).map(Holding::identity).collect(Collectors.toSet());
              holdings.removeIf(each -> !known.add(each.identity()));
              return fill(shelf, head, stored.orElse(null), holdings);
            });
  }

  /** Deletes the segments whose every holding is past the retention. */
  Uni<Void> prune(Instant now) {
    long oldest = now.minus(settings.retention()).getEpochSecond();
    List<ObjectVersion> spent = new ArrayList<>();
    return api.list(
            selecting(Segment.LABEL),
            Keying.VERBATIM,
            true,
            segment -> {
              JsonNode latest = segment.tree().at("/metadata/annotations").path(Segment.LATEST);
              if (latest.asLong(oldest) < oldest) {
                spent.add(segment);
              }
            })
        .chain(
            () ->
                Unis.each(
                    spent,
                    each -> delete(each.key().name(), Map.of("resourceVersion", each.version()))));
  }

  private Uni<Void> fill(
      Shelf shelf, Segment head, @Nullable ObjectVersion stored, List<Holding> holdings) {
    if (holdings.isEmpty()) {
      return Unis.done();
    }
    Queue<Holding> rest = new ArrayDeque<>(holdings);
    Segment next = (head.isFull() ? head.next(shelf.kind()) : head).filledFrom(rest);
    String name = shelf.name("head");
    ObjectNode body = next.write(shelf.kind(), name);
    if (stored != null) {
      body.withObjectProperty("metadata").put("resourceVersion", stored.version());
    }
    return Unis.when(head.isFull(), () -> archive(shelf, head))
        .chain(
            () ->
                stored == null
                    ? api.write(HttpMethod.POST, configMaps, body, Keying.VERBATIM)
                    : api.write(HttpMethod.PUT, configMaps + "/" + name, body, Keying.VERBATIM))
        .chain(
            written -> {
              holdings.subList(0, holdings.size() - rest.size()).clear();
              return fill(shelf, next, written, holdings);
            });
  }

  /** A full head never changes, so every replica that copies it makes the same segment. */
  private Uni<Void> archive(Shelf shelf, Segment full) {
    long oldest = full.number() - Math.max(1, settings.maxEntries() / Segment.MAX_LINES);
    ObjectNode copy = full.write(shelf.kind(), shelf.name(Long.toString(full.number())));
    return api.send(HttpMethod.POST, configMaps, Json.bytes(copy))
        .onFailure(failure -> ApiException.hasCode(failure, 409))
        .recoverWithNull()
        .chain(
            () ->
                Unis.when(oldest >= 0, () -> delete(shelf.name(Long.toString(oldest)), Map.of())));
  }

  private Uni<?> delete(String name, Map<String, String> preconditions) {
    byte[] options = Json.bytes(Map.of("preconditions", preconditions));
    return api.send(HttpMethod.DELETE, configMaps + "/" + Urls.segment(name), options)
        .onFailure(
            failure -> ApiException.hasCode(failure, 409) || ApiException.isGone(failure, name))
        .recoverWithNull();
  }

  private String selecting(String selector) {
    return configMaps + "?labelSelector=" + Urls.escape(selector);
  }
}
