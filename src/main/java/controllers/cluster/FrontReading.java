package controllers.cluster;

import api.Cluster;
import bus.Grant;
import host.front.FrontException;
import host.front.FrontStatus;
import host.front.Protocol;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What Clusters show of the front. It leaves out the counters, so that traffic wakes nothing. Pure.
 *
 * @param problem why it is not ready, in fixed words because tenants read them; null if it is
 */
record FrontReading(String address, Map<String, Long> holds, @Nullable String problem) {
  static final FrontReading NOT_SERVED =
      new FrontReading("", Map.of(), "no apiserver front serves this workspace");

  static FrontReading of(FrontStatus front, boolean backendAnswers) {
    if (front.address().isBlank()) {
      return new FrontReading("", front.holds(), "the apiserver front reports no address");
    }
    String problem =
        front.backend().isBlank()
            ? "the apiserver front has no backend"
            : backendAnswers ? null : "the backend does not answer";
    return new FrontReading(front.address(), front.holds(), problem);
  }

  /** After a failed read: the address and holds are still the best that is known. */
  FrontReading failed(FrontException.Fault fault) {
    String how =
        switch (fault) {
          case UNREACHABLE -> "unreachable";
          case TIMED_OUT -> "timed out";
          case BAD_ANSWER, REFUSED -> "bad answer";
        };
    return new FrontReading(address, holds, "reading the apiserver front: " + how);
  }

  /** The status of a Cluster with these port grants. */
  Cluster.FrontStatus statusOf(String cluster, List<Grant> grants) {
    Map<Long, Cluster.HeldPort> ports = new TreeMap<>();
    new TreeMap<>(holds)
        .forEach(
            (name, port) ->
                ports.putIfAbsent(port, new Cluster.HeldPort(port, name, cluster + "/front")));
    for (Grant grant : grants) {
      long port = grant.port();
      ports.putIfAbsent(
          port, new Cluster.HeldPort(port, grant.key().purpose(), grant.key().toString()));
    }
    ports.keySet().removeIf(port -> !Protocol.isPort(port));
    return new Cluster.FrontStatus(
        address.isEmpty() ? null : address, problem == null, problem, List.copyOf(ports.values()));
  }
}
