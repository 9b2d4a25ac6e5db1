package runtime.engine;

import io.smallrye.mutiny.Uni;
import kube.ApiException;
import runtime.engine.patch.MergePatch;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;

/**
 * A run's writes of its own object's status and finalizer, for which a vanished one is no fault.
 */
final class SelfWrites {
  private final RunAccess access;
  private final ObjectReader reader;
  private final ObjectWriter writer;
  private final Registration<?> controller;

  SelfWrites(RunAccess access, ObjectReader reader, ObjectWriter writer) {
    this.access = access;
    this.reader = reader;
    this.writer = writer;
    controller = access.controller;
  }

  Uni<Void> applyStatus(Object status) {
    ObjectNode changes =
        MergePatch.status(
            access.self().status(),
            Json.tree(status),
            controller.options.sharedStatus,
            controller.options.foreignStatus);
    return changes.isEmpty()
        ? Unis.done()
        : patch("/status", Json.object().set("status", changes)).replaceWithVoid();
  }

  /** Adds or removes the controller's finalizer, and says whether the object was still there. */
  Uni<Boolean> setFinalizer(boolean present) {
    String ours = controller.options.finalizer;
    ObjectNode patch = Json.object();
    ArrayNode finalizers = patch.withArray("/metadata/finalizers");
    access
        .self()
        .tree()
        .at("/metadata/finalizers")
        .valueStream()
        .filter(finalizer -> !finalizer.asString().equals(ours))
        .forEach(finalizers::add);
    if (present) {
      finalizers.add(ours);
    }
    return patch("", patch);
  }

  private Uni<Boolean> patch(String subresource, ObjectNode patch) {
    return writer
        .patch(controller.kind, access.self(), subresource, patch)
        .onItemOrFailure()
        .transformToUni(
            (written, failure) -> {
              if (failure == null || writer.isSelfReplaced()) {
                return Uni.createFrom().item(failure == null);
              }
              return ApiException.isGone(failure, access.run.key().name())
                  ? hasVanished(subresource, failure)
                  : Uni.createFrom().failure(failure);
            });
  }

  /** A kind without a status subresource answers like a vanished object; a read tells which. */
  private Uni<Boolean> hasVanished(String subresource, Throwable failure) {
    return reader
        .fetch(controller.kind, access.run.key())
        .map(
            found -> {
              if (found.isPresent() && found.get().uid().equals(access.self().uid())) {
                throw new IllegalStateException(
                    controller.kind + " has no " + subresource + " subresource", failure);
              }
              return false;
            });
  }
}
