package runtime.engine;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import kube.ApiException;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import runtime.engine.patch.Desired;
import runtime.engine.patch.ManagedFields;
import runtime.engine.patch.Owners;
import runtime.engine.patch.TypedEdit;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;

/**
 * One call of {@code apply}, {@code own} or {@code adopt}. It checks whose the object is, and the
 * write is conditional on the object that was checked, or on there being none. So a cache that is
 * behind cannot make it overwrite a stranger's object.
 */
final class ObjectApply {
  /** What the object is to be to the reconciled one. */
  enum Relation {
    NONE,
    CHILD,
    ADOPTED_CHILD
  }

  /** No tenant's object has this version, and an apply that creates one ignores it. */
  private static final String IF_ABSENT = "1";

  private final RunAccess access;
  private final ObjectReader reader;
  private final ObjectWriter writer;
  private final Relation relation;
  private final Kind<?> kind;
  private final Key key;
  private final ObjectNode given;
  private final Desired desired;

  /** The uid of the child that the object is a copy of, unless the run has deleted that itself. */
  private final Optional<String> copiedChild;

  ObjectApply(
      RunAccess access,
      ObjectReader reader,
      ObjectWriter writer,
      HasMetadata object,
      Relation relation) {
    this.access = access;
    this.reader = reader;
    this.writer = writer;
    this.relation = relation;
    kind = RunAccess.kindOf(object);
    key = access.toWrite(kind, object);
    given = (ObjectNode) Json.tree(object);
    copiedChild =
        Owners.controllerUid(given)
            .filter(owner -> relation != Relation.NONE && owner.equals(access.self().uid()))
            .map(ours -> object.getMetadata().getUid())
            .filter(uid -> !reader.hasDeleted(uid));
    if (relation != Relation.NONE) {
      Children.claim(access, kind, key, given);
    }
    desired = new Desired(kind, key.name(), given, access.controller.options.fieldManager);
  }

  Uni<ObjectVersion> send() {
    if (access.isSelf(kind, key)) {
      return update(access.self());
    }
    return reader
        .read(kind, key)
        .chain(found -> found.map(this::updateOrRetry).orElseGet(this::create));
  }

  /** If the write fails because the object has gone or been replaced, it starts over once. */
  private Uni<ObjectVersion> updateOrRetry(ObjectVersion current) {
    return Uni.createFrom()
        .deferred(() -> update(current))
        .onFailure(
            failure ->
                IntStream.of(404, 409, 422).anyMatch(code -> ApiException.hasCode(failure, code)))
        .recoverWithUni(
            failure ->
                writer
                    .refresh(kind, key)
                    .chain(
                        now ->
                            now.filter(same -> same.uid().equals(current.uid())).isPresent()
                                ? Uni.createFrom().failure(failure)
                                : now.map(this::update).orElseGet(this::create)));
  }

  private Uni<ObjectVersion> create() {
    if (copiedChild.isPresent()) {
      // A finished Job that is only being kept would otherwise run again.
      throw outdated();
    }
    ObjectNode body = desired.body();
    if (!access.kube.provider().keepsAppliedFields()) {
      return writer.post(kind, key, body).invoke(this::record);
    }
    body.withObjectProperty("metadata").put("resourceVersion", IF_ABSENT);
    return writer
        .apply(kind, key, body)
        .onFailure(failure -> ApiException.hasCode(failure, 403))
        .transform(this::namingVerbs)
        .invoke(this::record);
  }

  /** The server names no verb when it refuses only the creation. */
  private Throwable namingVerbs(Throwable refusal) {
    String message = String.valueOf(refusal.getMessage());
    return message.endsWith("is forbidden:") || message.endsWith("is forbidden: ")
        ? new ApiException(
            message.strip() + " the account cannot create " + kind, 403, key.name(), Duration.ZERO)
        : refusal;
  }

  private Uni<ObjectVersion> update(ObjectVersion current) {
    JsonNode live = current.tree();
    Optional<String> owner = Owners.controllerUid(live);
    Optional<String> ours =
        Owners.controllerUid(given)
            .filter(uid -> !isCopyOf(current) || relation != Relation.NONE)
            .or(() -> Optional.ofNullable(access.run.object()).map(ObjectVersion::uid));
    if (owner.isPresent() && !owner.equals(ours) && !access.isSelf(kind, key)) {
      throw new IllegalStateException(this + " has another controller owner");
    } else if (relation == Relation.NONE || owner.isPresent()) {
      return write(current, live);
    } else if (relation == Relation.CHILD && !desired.wasOwnedBy(live, access.self().uid())) {
      throw new IllegalStateException(this + " exists and is not this object's child");
    }
    // A deletion that orphans the children removes their references first. One that was put back
    // then would have the child collected, and the cache may not show the deletion yet.
    return reader
        .fetch(access.controller.kind, access.run.key())
        .map(
            found ->
                found.filter(self -> self.uid().equals(access.self().uid()) && !self.deleting()))
        .chain(self -> self.isPresent() ? write(current, live) : Uni.createFrom().item(current));
  }

  private boolean isCopyOf(ObjectVersion current) {
    return given.at("/metadata/uid").asString("").equals(current.uid());
  }

  private Uni<ObjectVersion> write(ObjectVersion current, JsonNode live) {
    if (isCopyOf(current)) {
      return edit(current, live);
    } else if (copiedChild.isPresent()) {
      throw outdated();
    } else if (access.sources.lastApplies().isSettled(desired, current.uid(), live)) {
      return Uni.createFrom().item(current);
    }
    // Release 0.1.0 wrote by create and patch, and kcp records even an apply as one of those.
    boolean recordedAsApplied =
        access.kube.provider().keepsAppliedFields()
            ? desired.hasManaged(live)
            : desired.wasAppliedTo(live);
    ObjectNode body = desired.body();
    body.withObjectProperty("metadata").put("uid", current.uid());
    return Unis.when(!recordedAsApplied, () -> handOverFields(current))
        .chain(() -> writer.apply(kind, key, body))
        .onFailure(failure -> ApiException.hasCode(failure, 422))
        .recoverWithUni(
            refusal -> emptyFirst(current, refusal).chain(() -> writer.apply(kind, key, body)))
        .invoke(this::record);
  }

  /** Fails with the refusal, unless it is one that {@link Desired#emptying} mends. */
  private Uni<ObjectVersion> emptyFirst(ObjectVersion checked, Throwable refusal) {
    String message = String.valueOf(refusal.getMessage());
    return (desired.emptying(checked.tree(), message).isEmpty()
            ? Uni.createFrom().item(Optional.<ObjectVersion>empty())
            : reader.fetch(kind, key))
        .chain(
            found ->
                found
                    .filter(now -> now.uid().equals(checked.uid()))
                    .map(now -> edit(now, "", desired.emptying(now.tree(), message)))
                    .orElse(Uni.createFrom().failure(refusal)));
  }

  private Uni<?> handOverFields(ObjectVersion current) {
    ControllerOptions<?> options = access.controller.options;
    // The cache keeps no managed fields.
    return access
        .kube
        .api()
        .send(HttpMethod.GET, access.url(kind, key), null)
        .map(json -> Json.read(json, JsonNode.class))
        .call(
            live -> {
              ObjectNode patch =
                  ManagedFields.handOver(live, options.fieldManager, options.finalizer);
              String version = live.at("/metadata/resourceVersion").asString();
              return Unis.when(
                  !patch.isEmpty(),
                  () ->
                      writer.edit(
                          kind, key, "", ObjectWriter.guard(patch, current.uid(), version)));
            });
  }

  private Uni<ObjectVersion> edit(ObjectVersion current, JsonNode live) {
    String version = given.at("/metadata/resourceVersion").asString(current.version());
    if (!version.equals(current.version())) {
      // Without the version that was read, edits cannot be told from others' changes.
      return writer
          .refresh(kind, key)
          .chain(
              found ->
                  found
                      .filter(now -> now.version().equals(version))
                      .map(this::update)
                      .orElseThrow(this::outdated));
    }
    ObjectNode patch = TypedEdit.patch(live, Json.tree(current.as(kind.type())), given);
    JsonNode status = patch.remove("status");
    Uni<ObjectVersion> edited =
        patch.isEmpty() ? Uni.createFrom().item(current) : edit(current, "", patch);
    return status == null
        ? edited
        : edited.chain(next -> edit(next, "/status", Json.object().set("status", status)));
  }

  private Uni<ObjectVersion> edit(ObjectVersion base, String subresource, ObjectNode patch) {
    return writer.edit(
        kind, key, subresource, ObjectWriter.guard(patch, base.uid(), base.version()));
  }

  private ApiException outdated() {
    return new ApiException(
        this + " has changed since it was read", 409, key.name(), Duration.ZERO);
  }

  private void record(ObjectVersion answer) {
    access.sources.lastApplies().record(desired, answer.uid(), answer.tree());
  }

  @Override
  public String toString() {
    return kind.name() + " " + key.name();
  }
}
