package controllers.lease;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import api.Condition;
import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import kube.ApiException;
import kube.NotKnownException;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import runtime.Request;
import util.Unis;

/**
 * Keeps the ConfigMap in which a lease shows its values. It writes and deletes only one that the
 * lease controls, and no failure here keeps a grant from being shown.
 */
final class LeaseConfigMap {
  /** The label of every such ConfigMap. Its value is the lease's kind, in lower case. */
  static final String LABEL = Resource.GROUP + "/lease";

  private static final String CONDITION = "ConfigMapReady";

  /**
   * What became of the ConfigMap.
   *
   * @param name that of the one that the lease now controls, if there is one
   * @param condition null if the lease wants none, and has none left to remove
   */
  record State(@Nullable String name, @Nullable Condition condition) {
    static final State NONE = new State(null, null);

    /** Whether only something outside the lease can mend it, so that it must be tried again. */
    boolean isStuck() {
      return condition != null && !condition.holds() && !condition.reason().equals(WAITING);
    }
  }

  private static final String WAITING = "WaitingForValue";

  private final LeaseObject lease;
  private final Request request;
  private final boolean onKcp;

  LeaseConfigMap(LeaseObject lease, Request request, boolean onKcp) {
    this.lease = lease;
    this.request = request;
    this.onKcp = onKcp;
  }

  /** Makes the ConfigMap show a grant. With none, it removes the ConfigMap. */
  Uni<State> show(@Nullable LeaseRecord grant) {
    String wanted = lease.configMap();
    String made = lease.shownConfigMap();
    // A spec that was never edited has never named another.
    if (wanted.isEmpty() && made.isEmpty() && lease.resource().generation() <= 1) {
      return Uni.createFrom().item(State.NONE);
    }
    return removeAllBut(grant == null ? "" : wanted, made)
        .chain(
            () -> {
              if (wanted.isEmpty()) {
                return Uni.createFrom().item(State.NONE);
              }
              return grant == null
                  ? Uni.createFrom().item(state("", WAITING, "the lease has no value yet"))
                  : write(wanted, grant);
            })
        .onFailure()
        .recoverWithItem(failure -> failed(made, failure));
  }

  /** The keys are valid as environment variables, and in Flux's substitution. */
  static Map<String, String> dataOf(LeaseRecord grant) {
    Block value = grant.value();
    Map<String, String> data = new TreeMap<>(Map.of("POOL", grant.pool()));
    if (value.kind() == LeaseKind.PORT) {
      data.put("PORT", value.address());
      return data;
    }
    data.put("PREFIX", value.toString());
    data.put("ADDRESS", value.address());
    data.put("PREFIX_LENGTH", Integer.toString(value.length()));
    data.put("FAMILY", value.family().word());
    LeaseStatus.gatewayOf(grant).ifPresent(gateway -> data.put("GATEWAY", gateway));
    Block within = grant.within();
    if (within != null) {
      data.put("PARENT_PREFIX", within.toString());
      data.put("PARENT_PREFIX_LENGTH", Integer.toString(within.length()));
    }
    return data;
  }

  private Uni<State> write(String name, LeaseRecord grant) {
    ConfigMap next = new ConfigMap();
    next.setMetadata(new ObjectMeta());
    next.getMetadata().setName(name);
    next.getMetadata().setLabels(Map.of(LABEL, lease.kind().noun() + "lease"));
    next.setData(dataOf(grant));
    State written = state(name, "Written", "the ConfigMap " + name + " has the lease's values");
    return request
        .get(ConfigMap.class, name)
        .chain(
            found -> {
              if (found.isPresent() && !isOwn(found.get())) {
                String why = "the ConfigMap " + name + " is not this lease's, so it is left alone";
                return Uni.createFrom().item(state("", "NotOwned", why));
              }
              boolean current = found.filter(old -> shows(old, next)).isPresent();
              // An owner that is being deleted would have each new child collected again.
              return Unis.when(!current && !lease.resource().deleting(), () -> request.own(next))
                  .replaceWith(written);
            });
  }

  private static boolean shows(ConfigMap old, ConfigMap next) {
    return next.getData().equals(old.getData()) && old.getMetadata().getLabels().containsKey(LABEL);
  }

  /**
   * Status may never have named a ConfigMap that was written, so the watch is asked too. While that
   * cannot say, nothing is missed: each ConfigMap that it comes to show wakes its lease.
   */
  private Uni<?> removeAllBut(String kept, String made) {
    return request
        .children(ConfigMap.class)
        .onFailure(
            failure -> failure instanceof NotKnownException || ApiException.hasCode(failure, 403))
        .recoverWithItem(List.of())
        .map(
            children ->
                Stream.concat(
                        Stream.of(made),
                        children.stream().map(child -> child.getMetadata().getName()))
                    .filter(name -> !name.isEmpty() && !name.equals(kept))
                    .distinct()
                    .toList())
        .chain(outdated -> Unis.each(outdated, this::remove));
  }

  private Uni<?> remove(String name) {
    return request
        .get(ConfigMap.class, name)
        .chain(found -> found.filter(this::isOwn).map(request::delete).orElse(Unis.done()));
  }

  private boolean isOwn(ConfigMap configMap) {
    return configMap.getMetadata().getOwnerReferences().stream()
        .anyMatch(
            owner ->
                Boolean.TRUE.equals(owner.getController())
                    && owner.getUid().equals(lease.resource().uid()));
  }

  /** kcp answers 403 or 404 for a kind whose claim the binding has not accepted. */
  private State failed(String made, Throwable failure) {
    boolean refused = ApiException.hasCode(failure, 403) || ApiException.hasCode(failure, 404);
    if (refused && onKcp) {
      return state(
          made,
          "ClaimNotAccepted",
          "Tenure may not write the ConfigMap: this workspace's APIBinding of the export applications"
              + " must accept the permission claim on configmaps, and the namespace default must exist");
    }
    int code = failure instanceof ApiException answer ? answer.code() : 0;
    return state(
        made,
        refused ? "Forbidden" : "WriteFailed",
        refused
            ? "the API server refuses the ConfigMap; check this namespace's quota, and Tenure's role"
            : "the ConfigMap could not be written"
                + (code == 0 ? "" : " (" + code + ")")
                + "; this is retried");
  }

  private State state(String name, String reason, String message) {
    boolean holds = reason.equals("Written");
    return new State(
        name.isEmpty() ? null : name,
        Condition.of(CONDITION, holds, reason, message, lease.resource().generation()));
  }
}
