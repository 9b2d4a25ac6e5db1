package controllers;

import api.Cluster;
import api.Condition;
import api.Exported;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import api.Resource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.UndecodableException;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import settings.Settings.BuiltIn;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Retrying;
import util.Urls;

/**
 * Keeps the objects of the host-bound controllers from saying Ready while no replica runs those.
 * Their controllers write the truth again when they return. Runs on Tenure's own event loop.
 */
public final class HostAbsence {
  private static final String REASON = "HostUnavailable";
  private static final String MESSAGE = "no replica of the operator runs on this object's host";
  private static final List<Class<? extends Resource>> KINDS =
      List.of(HostProcess.class, OpenBaoServer.class, GuestIdentityGrant.class, Cluster.class);

  private record Edit(String url, ObjectNode patch) {}

  private final Kube kube;
  private final BooleanSupplier missing;
  private boolean told;

  private HostAbsence(Kube kube, BooleanSupplier missing) {
    this.kube = kube;
    this.missing = missing;
  }

  /** Marks the objects once each time that the host goes missing, until it is cancelled. */
  public static Cancellable watch(Kube kube, BooleanSupplier missing) {
    HostAbsence absence = new HostAbsence(kube, missing);
    Retrying marking =
        kube.problems().retrying("cannot mark the host's objects as unknown", absence::markAll);
    long timer =
        kube.vertx()
            .setPeriodic(
                1000,
                id -> {
                  if (missing.getAsBoolean() && !absence.told) {
                    marking.request();
                  }
                  absence.told = missing.getAsBoolean();
                });
    return () -> {
      kube.vertx().cancelTimer(timer);
      marking.cancel();
    };
  }

  private Uni<?> markAll() {
    return Multi.createFrom()
        .iterable(KINDS)
        .filter(type -> missing.getAsBoolean())
        .onItem()
        .transformToMultiAndConcatenate(this::editsOf)
        .filter(edit -> missing.getAsBoolean())
        .onItem()
        .transformToUni(
            edit -> kube.api().send(HttpMethod.PATCH, edit.url(), Json.bytes(edit.patch())))
        .collectFailures()
        .merge(8)
        .collect()
        .last();
  }

  private Multi<Edit> editsOf(Class<? extends Resource> type) {
    Kind<?> kind = Kind.of(type);
    String export = type.getAnnotation(Exported.class).value();
    List<Edit> edits = new ArrayList<>();
    return kube.forEach(export, kind, object -> editOf(export, kind, object).ifPresent(edits::add))
        .onItem()
        .transformToMulti(done -> Multi.createFrom().iterable(edits));
  }

  private Optional<Edit> editOf(String export, Kind<?> kind, ObjectVersion object) {
    Key key = object.key();
    Workspace workspace = kube.provider().workspace(export, key.workspace());
    ObjectNode status;
    try {
      status = unknown(object.tree().path("status"), Instant.now());
    } catch (UndecodableException neverReady) {
      return Optional.empty();
    }
    BuiltIn controller = BuiltIn.valueOf(kind.name().toUpperCase(Locale.ROOT));
    if (status.isEmpty() || workspace == null || !kube.inScope(controller, workspace)) {
      return Optional.empty();
    }
    ObjectNode patch = Json.object().set("status", status);
    patch.putObject("metadata").put("uid", object.uid()).put("resourceVersion", object.version());
    String url =
        kube.collection(export, kind, key.workspace(), "") + "/" + Urls.segment(key.name());
    return Optional.of(new Edit(url + "/status", patch));
  }

  /**
   * The patch that takes back whatever a status says is working; empty if it says no such thing.
   */
  static ObjectNode unknown(JsonNode status, Instant now) {
    ObjectNode patch = Json.object();
    if (status.at("/front/ready").asBoolean(false)) {
      patch.putObject("front").put("ready", false).put("message", MESSAGE);
    }
    JsonNode conditions = status.path("conditions").deepCopy();
    for (JsonNode condition : conditions) {
      if (Set.of(Condition.READY, "Applied").contains(condition.path("type").asString(""))
          && condition.path("status").asString("").equals(Condition.TRUE)) {
        condition
            .asObject()
            .put("status", Condition.UNKNOWN)
            .put("reason", REASON)
            .put("message", MESSAGE)
            .put("lastTransitionTime", Condition.timestamp(now));
        patch.set("conditions", conditions);
        Stream.of("ready", "applied").filter(status::has).forEach(patch::putNull);
        if (status.has("phase")) {
          patch.put("phase", Condition.UNKNOWN).put("message", MESSAGE);
        }
      }
    }
    return patch;
  }
}
