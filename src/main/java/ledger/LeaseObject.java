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
import settings.Settings;
import util.Digests;
import util.Json;

/**
 * A SubnetLease or PortLease in the terms that they share.
 *
 * @param holderRef the key in its status, or empty
 * @param configMap the ConfigMap that its spec wants, or empty
 * @param shownConfigMap the one that its status says it has made, or empty
 */
public record LeaseObject(
    LeaseKind kind,
    Resource resource,
    @Nullable ClusterRef ref,
    String purpose,
    Wish wish,
    ShownGrant shown,
    String holderRef,
    String configMap,
    String shownConfigMap,
    List<Condition> conditions) {

  public static final String MIRROR_LABEL = Resource.GROUP + "/mirror";

  private static final SubnetLease.Spec NO_SUBNET_SPEC = empty(SubnetLease.Spec.class);
  private static final SubnetLease.Status NO_SUBNET_STATUS = empty(SubnetLease.Status.class);
  private static final PortLease.Spec NO_PORT_SPEC = empty(PortLease.Spec.class);
  private static final PortLease.Status NO_PORT_STATUS = empty(PortLease.Status.class);
  private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{16}");

  public static Class<? extends Resource> typeOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? SubnetLease.class : PortLease.class;
  }

  public static Settings.BuiltIn controllerOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? Settings.BuiltIn.SUBNETLEASE : Settings.BuiltIn.PORTLEASE;
  }

  public static LeaseObject of(Resource lease) {
    return lease instanceof SubnetLease subnet ? of(subnet) : of((PortLease) lease);
  }

  private static LeaseObject of(SubnetLease lease) {
    SubnetLease.Spec spec = requireNonNullElse(lease.spec(), NO_SUBNET_SPEC);
    SubnetLease.Status status = requireNonNullElse(lease.status(), NO_SUBNET_STATUS);
    String prefix = text(status.prefix());
    return new LeaseObject(
        LeaseKind.SUBNET,
        lease,
        spec.clusterRef(),
        text(spec.purpose()),
        new Wish(
            text(spec.pool()),
            requireNonNullElse(spec.prefixLength(), 0L),
            text(spec.prefix()),
            text(spec.family()),
            text(spec.parent())),
        prefix.isEmpty()
            ? ShownGrant.NOTHING
            : new ShownGrant(
                prefix,
                text(status.pool()),
                text(status.allocatedAt()),
                text(status.parent()),
                text(status.parentPrefix()),
                isEdited(prefix, status.conditions())),
        text(status.holderRef()),
        text(spec.configMap()),
        text(status.configMap()),
        requireNonNullElse(status.conditions(), List.of()));
  }

  private static LeaseObject of(PortLease lease) {
    PortLease.Spec spec = requireNonNullElse(lease.spec(), NO_PORT_SPEC);
    PortLease.Status status = requireNonNullElse(lease.status(), NO_PORT_STATUS);
    String port = number(status.port());
    return new LeaseObject(
        LeaseKind.PORT,
        lease,
        spec.clusterRef(),
        text(spec.purpose()),
        new Wish(text(spec.pool()), 0, number(spec.port())),
        port.isEmpty()
            ? ShownGrant.NOTHING
            : new ShownGrant(
                port,
                text(status.pool()),
                text(status.allocatedAt()),
                "",
                "",
                isEdited(port, status.conditions())),
        text(status.holderRef()),
        text(spec.configMap()),
        text(status.configMap()),
        requireNonNullElse(status.conditions(), List.of()));
  }

  /** The message of a granted lease. It repeats the value, so that an edit of either shows. */
  public static String grantMessage(String value) {
    return "the ledger holds " + value + " for this lease";
  }

  private static boolean isEdited(String value, @Nullable List<Condition> conditions) {
    return Condition.find(conditions, Condition.READY)
        .map(ready -> ready.holds() && !grantMessage(value).equals(ready.message()))
        .orElse(true);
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
        (cluster.isEmpty() && purpose.isEmpty() ? resource.name() : purpose).intern());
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

  private static <R extends Record> R empty(Class<R> type) {
    return Json.MAPPER.treeToValue(Json.object(), type);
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
