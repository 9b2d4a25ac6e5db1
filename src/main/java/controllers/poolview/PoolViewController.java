package controllers.poolview;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import api.PoolView;
import bus.Change;
import bus.Grant;
import bus.transport.Pools;
import controllers.Wiring;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Key;
import kube.Workspace;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import settings.Settings;
import util.Unis;

/** Keeps each PoolView's status. Until a view exists, a grant costs it nothing. */
public final class PoolViewController {
  /** A burst of grants in one workspace leads to one write in this time. */
  private static final Duration SETTLE = Duration.ofSeconds(1);

  private final Wiring wiring;
  private final Pools pools;
  private final Map<String, Set<Key>> views = new HashMap<>();
  private final Set<String> due = new HashSet<>();
  private @Nullable Loop loop;
  private boolean following;

  private PoolViewController(Wiring wiring) {
    this.wiring = wiring;
    pools = new Pools(wiring.bus());
  }

  /** With {@code hostBound}, only ports are leased. */
  public static void install(Wiring wiring, boolean hostBound) {
    new PoolViewController(wiring).register(hostBound);
  }

  private void register(boolean hostBound) {
    ControllerBuilder<PoolView> builder = wiring.controller("poolview", PoolView.class);
    (hostBound ? builder.hostBound() : builder)
        .onStart(started -> Unis.done().invoke(() -> loop = started))
        .forward(
            "change of the pools",
            pools.changes(),
            kind -> views.values().stream().flatMap(Set::stream).toList())
        .gone((uid, request) -> Unis.done().invoke(() -> forget(request.key())))
        .reconcile((view, request) -> reconcile(request));
  }

  private Uni<Outcome> reconcile(Request request) {
    views.computeIfAbsent(request.key().workspace(), id -> new HashSet<>()).add(request.key());
    followGrants();
    List<Optional<List<PoolView.Entry>>> kinds = new ArrayList<>();
    return Unis.each(
            Stream.of(LeaseKind.values())
                .filter(kind -> serves(kind, request.workspace()))
                .toList(),
            kind -> pools.seenFrom(kind, request.workspace()).invoke(kinds::add))
        .chain(
            () -> {
              if (kinds.contains(Optional.empty())) {
                return Uni.createFrom().item(new Outcome.After(SETTLE));
              }
              List<PoolView.Entry> all =
                  kinds.stream().flatMap(each -> each.orElseThrow().stream()).toList();
              return request
                  .applyStatus(new PoolView.Status(summary(all), all))
                  .replaceWith(Outcome.DONE);
            });
  }

  private boolean serves(LeaseKind kind, Workspace workspace) {
    Settings.BuiltIn controller = LeaseObject.controllerOf(kind);
    return wiring.settings().runs(controller) && wiring.kube().inScope(controller, workspace);
  }

  private static String summary(List<PoolView.Entry> entries) {
    return entries.stream()
        .map(
            each ->
                "%s (%s) %d/%d".formatted(each.name(), each.family(), each.held(), each.quota()))
        .collect(Collectors.joining(", "));
  }

  private void followGrants() {
    if (!following) {
      following = true;
      for (LeaseKind kind : LeaseKind.values()) {
        wiring.leases().changes(kind).subscribe().with(this::changed);
      }
    }
  }

  private void changed(Change change) {
    Grant.Owner owner = change.grant().owner();
    if (owner != null && views.containsKey(owner.workspace()) && due.add(owner.workspace())) {
      wiring.vertx().setTimer(SETTLE.toMillis(), timer -> wake(owner.workspace()));
    }
  }

  private void wake(String workspace) {
    due.remove(workspace);
    views
        .getOrDefault(workspace, Set.of())
        .forEach(key -> requireNonNull(loop).enqueue(key, "ledger change"));
  }

  private void forget(Key key) {
    views.computeIfPresent(
        key.workspace(), (id, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
  }
}
