package controllers.lease;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import api.ClusterRef;
import api.PortLease;
import api.Resource;
import api.SubnetLease;
import bus.Change;
import bus.Grant;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import kube.ApiException;
import kube.Key;
import kube.Workspace;
import ledger.LeaseObject;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import util.ExponentialBackoff;

/** Shows each host-side lease in its workspace. A mirror is only a view: it holds nothing. */
final class Mirrors {
  /** A mirror's creation, its status and a few repairs are written at once; more wait. */
  private static final int FREE_WRITES = 5;

  private static final Duration FORGET_WRITES = Duration.ofMinutes(10);

  private record Writes(int count, Instant last) {}

  private final LeaseKind kind;
  private final Map<String, Map<String, Grant>> byPathAndName = new HashMap<>();
  private final Map<String, Writes> writes = new HashMap<>();
  private final Set<Key> recreating = new HashSet<>();

  Mirrors(LeaseKind kind) {
    this.kind = kind;
  }

  /** Takes a change to a host-side lease, and returns its mirror's key if it has a workspace. */
  Optional<Key> observe(Change change, Loop loop) {
    LeaseKey key = change.grant().key();
    String name = LeaseObject.mirrorName(kind, key);
    Map<String, Grant> grants =
        byPathAndName.computeIfAbsent(key.workspace(), path -> new HashMap<>());
    writes.remove(name);
    if (!change.freed()) {
      grants.put(name, change.grant());
    } else if (grants.remove(name, change.grant()) && grants.isEmpty()) {
      byPathAndName.remove(key.workspace());
    }
    return loop.workspaceAt(key.workspace()).map(workspace -> Key.of(workspace.id(), name));
  }

  List<Key> keysIn(Workspace workspace) {
    return grantsIn(workspace).keySet().stream().map(name -> Key.of(workspace.id(), name)).toList();
  }

  List<Key> allKeys(Loop loop) {
    return byPathAndName.keySet().stream()
        .flatMap(path -> loop.workspaceAt(path).stream())
        .flatMap(workspace -> keysIn(workspace).stream())
        .toList();
  }

  /** The host-side lease that the request's object should mirror, if there is one. */
  Optional<Grant> grantOf(Request request) {
    return Optional.ofNullable(grantsIn(request.workspace()).get(request.key().name()));
  }

  /** Puts an existing object's spec, label and status back to what the grant says. */
  Uni<Outcome> restore(LeaseObject lease, Grant grant, Request request) {
    Resource mirror = mirrorOf(grant);
    LeaseObject wanted = LeaseObject.of(mirror);
    boolean sameSpec =
        Objects.equals(lease.ref(), wanted.ref())
            && lease.purpose().equals(wanted.purpose())
            && lease.wish().equals(wanted.wish());
    Block value = Block.read(kind, grant.value()).orElseThrow();
    LeaseRecord shown =
        LeaseRecord.proposed(value, grant.pool(), grant.key(), grant.time(), null, null);
    Function<LeaseObject, Record> statusOf =
        object -> new LeaseStatus(object, LeaseConfigMap.State.NONE, request).granted(shown);
    Record status =
        lease.resource() instanceof SubnetLease subnet
            ? subnet.status()
            : ((PortLease) lease.resource()).status();
    if (lease.resource().deleting()
        || (sameSpec && lease.isLabelledMirror() && statusOf.apply(lease).equals(status))) {
      return Uni.createFrom().item(Outcome.DONE);
    }
    Duration wait = reserveWrite(request);
    if (!wait.isZero()) {
      return Uni.createFrom().item(new Outcome.After(wait));
    }
    // As an edit of the object that was read, this also removes what a tenant added to the spec.
    ObjectMeta metadata =
        lease.resource().metadata().edit().addToLabels(mirror.metadata().getLabels()).build();
    return request
        .apply(mirrorOf(grant, metadata))
        .chain(applied -> request.applyStatus(statusOf.apply(LeaseObject.of(applied))))
        .replaceWith(Outcome.DONE);
  }

  /** Creates a mirror that is missing. Its status follows in the run that the creation causes. */
  Uni<?> recreate(Grant grant, Request request, Loop loop) {
    Key key = request.key();
    if (loop.workspaceAt(grant.key().workspace())
        .filter(workspace -> workspace.id().equals(key.workspace()))
        .isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    Duration wait = reserveWrite(request);
    if (!wait.isZero()) {
      recreateLater(key, wait, loop);
      return Uni.createFrom().voidItem();
    }
    // A workspace that is being deleted refuses new objects, which is nobody's failure.
    return request
        .apply(mirrorOf(grant))
        .onFailure(
            failure -> ApiException.hasCode(failure, 403) || ApiException.hasCode(failure, 404))
        .recoverWithItem(
            refused -> {
              recreateLater(key, ExponentialBackoff.DEFAULT.base(), loop);
              return null;
            });
  }

  private void recreateLater(Key key, Duration wait, Loop loop) {
    if (recreating.add(key)) {
      loop.vertx()
          .setTimer(
              wait.toMillis() + 1,
              timer -> {
                recreating.remove(key);
                loop.enqueue(key, "mirror repair");
              });
    }
  }

  /** Counts a write if one may be made now; otherwise says how long it must wait. */
  private Duration reserveWrite(Request request) {
    Instant now = request.now();
    Writes past = writes.get(request.key().name());
    int count = past == null || past.last().plus(FORGET_WRITES).isBefore(now) ? 0 : past.count();
    if (past != null && count >= FREE_WRITES) {
      Duration wait =
          Duration.between(
              now, past.last().plus(ExponentialBackoff.DEFAULT.delay(count - FREE_WRITES + 1)));
      if (wait.compareTo(Duration.ZERO) > 0) {
        return wait;
      }
    }
    writes.put(request.key().name(), new Writes(count + 1, now));
    return Duration.ZERO;
  }

  private Map<String, Grant> grantsIn(Workspace workspace) {
    return workspace.verified() ? byPathAndName.getOrDefault(workspace.path(), Map.of()) : Map.of();
  }

  private Resource mirrorOf(Grant grant) {
    ObjectMeta metadata = new ObjectMeta();
    metadata.setName(LeaseObject.mirrorName(kind, grant.key()));
    metadata.setLabels(Map.of(LeaseObject.MIRROR_LABEL, "true"));
    return mirrorOf(grant, metadata);
  }

  private Resource mirrorOf(Grant grant, ObjectMeta metadata) {
    LeaseKey key = grant.key();
    ClusterRef ref = new ClusterRef(null, "Cluster", key.cluster(), key.workspace());
    return kind == LeaseKind.SUBNET
        ? new SubnetLease(
            metadata, new SubnetLease.Spec(ref, key.purpose(), grant.value(), null, null), null)
        : new PortLease(
            metadata, new PortLease.Spec(ref, key.purpose(), (long) grant.port(), null), null);
  }
}
