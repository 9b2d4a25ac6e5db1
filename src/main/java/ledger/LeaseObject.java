package ledger;

import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import api.ClusterRef;
import api.Condition;
import api.PortLease;
import api.Resource;
import api.SubnetLease;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import kube.Workspace;
import kube.workspaces.Provider;
import org.jspecify.annotations.Nullable;
import util.Digests;

/**
 * A SubnetLease or PortLease in the terms that they share.
 *
 * @param holderRef the key in its status, or empty
 */
public record LeaseObject(
    LeaseKind kind,
    Resource resource,
    @Nullable ClusterRef ref,
    String purpose,
    Wish wish,
    ShownGrant shown,
    String holderRef,
    List<Condition> conditions) {

  public static final String MIRROR_LABEL = Resource.GROUP + "/mirror";

  private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{16}");

  public static Class<? extends Resource> typeOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? SubnetLease.class : PortLease.class;
  }

  public static LeaseObject of(Resource lease) {
    if (lease instanceof SubnetLease subnet) {
      SubnetLease.Spec spec =
          requireNonNullElse(subnet.spec(), new SubnetLease.Spec(null, null, null, null, null));
      SubnetLease.Status status = subnet.status();
      Wish wish =
          new Wish(
              text(spec.pool()), requireNonNullElse(spec.prefixLength(), 0L), text(spec.prefix()));
      return new LeaseObject(
          LeaseKind.SUBNET,
          lease,
          spec.clusterRef(),
          text(spec.purpose()),
          wish,
          status == null
              ? ShownGrant.NOTHING
              : shown(
                  text(status.prefix()), status.pool(), status.allocatedAt(), status.conditions()),
          status == null ? "" : text(status.holderRef()),
          status == null ? List.of() : requireNonNullElse(status.conditions(), List.of()));
    }
    PortLease port = (PortLease) lease;
    PortLease.Spec spec =
        requireNonNullElse(port.spec(), new PortLease.Spec(null, null, null, null));
    PortLease.Status status = port.status();
    return new LeaseObject(
        LeaseKind.PORT,
        lease,
        spec.clusterRef(),
        text(spec.purpose()),
        new Wish(text(spec.pool()), 0, number(spec.port())),
        status == null
            ? ShownGrant.NOTHING
            : shown(
                number(status.port()), status.pool(), status.allocatedAt(), status.conditions()),
        status == null ? "" : text(status.holderRef()),
        status == null ? List.of() : requireNonNullElse(status.conditions(), List.of()));
  }

  /** The message of a granted lease. It repeats the value, so that an edit of either shows. */
  public static String grantMessage(String value) {
    return "the ledger holds " + value + " for this lease";
  }

  private static ShownGrant shown(
      String value,
      @Nullable String pool,
      @Nullable String time,
      @Nullable List<Condition> conditions) {
    boolean edited =
        Condition.find(conditions, Condition.READY)
            .map(ready -> ready.holds() && !grantMessage(value).equals(ready.message()))
            .orElse(true);
    return value.isEmpty()
        ? ShownGrant.NOTHING
        : new ShownGrant(value, text(pool), text(time), edited);
  }

  /** The request of the host-side lease that this mirrors, if its name and status agree on one. */
  Optional<LeaseRequest> mirrored(Workspace workspace) {
    String[] parts = holderRef.split("/", -1);
    return Optional.of(parts)
        .filter(all -> all.length == 3)
        .map(all -> new LeaseKey(workspace.path(), all[1], all[2]))
        .filter(key -> mirrorName(kind, key).equals(resource.name()))
        .map(key -> new LeaseRequest(key, null, Wish.ANY, "", "", shown, false));
  }

  /** The name of the mirror of a host-side lease. */
  public static String mirrorName(LeaseKind kind, LeaseKey key) {
    return mirrorPrefix(kind) + Digests.shortSha256(key.toString());
  }

  public static boolean isReserved(LeaseKind kind, String name) {
    String prefix = mirrorPrefix(kind);
    return name.startsWith(prefix) && DIGEST.matcher(name.substring(prefix.length())).matches();
  }

  public boolean isLabelledMirror() {
    Map<String, String> labels = resource.metadata().getLabels();
    return labels != null && "true".equals(labels.get(MIRROR_LABEL));
  }

  /** The key always starts with the path of the lease's own workspace, whatever the spec says. */
  public LeaseKey key(Workspace workspace) {
    String cluster = ref == null ? "" : text(ref.name());
    return new LeaseKey(
        workspace.path().intern(),
        cluster.intern(),
        cluster.isEmpty() && purpose.isEmpty() ? resource.name() : purpose);
  }

  /** The request of this object in its workspace. */
  public LeaseRequest toRequest(Workspace workspace, Provider provider) {
    String named = ref == null ? "" : text(ref.workspace());
    boolean reserved = isReserved(kind, resource.name());
    String fault = "";
    if (!named.isEmpty() && !named.equals(workspace.path())) {
      fault = "spec.clusterRef.workspace may only be the lease's own, " + workspace.path();
    } else if (reserved) {
      fault = "names of this form are reserved for mirrors of host-side leases";
    }
    Holder holder =
        new Holder(
            workspace.id(),
            resource.name().intern(),
            resource.uid().intern(),
            workspace.verified(),
            workspace.verified()
                ? ""
                : requireNonNullElse(provider.incarnation(workspace.id()), ""));
    String created = resource.metadata().getCreationTimestamp();
    return new LeaseRequest(
        key(workspace),
        holder,
        wish,
        fault,
        created,
        reserved ? ShownGrant.NOTHING : shown,
        resource.deleting());
  }

  private static String mirrorPrefix(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? "subnetlease-" : "portlease-";
  }

  private static String text(@Nullable String field) {
    return field == null ? "" : field.strip();
  }

  private static String number(@Nullable Long field) {
    return field == null || field == 0 ? "" : field.toString();
  }
}
