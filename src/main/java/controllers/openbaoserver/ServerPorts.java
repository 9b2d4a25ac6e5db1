package controllers.openbaoserver;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import bus.Grant;
import bus.Leases;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import openbao.files.ServerConfig;

/** The two host-side leases of the server with this name, in the workspace with this path. */
record ServerPorts(String path, String server) {
  private static final Pattern PURPOSE =
      Pattern.compile(ServerConfig.CHILD_PREFIX + "(.+)-(api|cluster)");

  /** The ports that a lease would be one of, if its key has their form. */
  static Optional<ServerPorts> of(LeaseKey key) {
    Matcher purpose = PURPOSE.matcher(key.purpose());
    return key.cluster().isEmpty() && purpose.matches()
        ? Optional.of(new ServerPorts(key.workspace(), purpose.group(1)))
        : Optional.empty();
  }

  /** Leases Raft's port, and the API's unless that is fixed, which 0 is not. */
  Uni<ServerConfig.ListenPorts> lease(Leases leases, int fixed) {
    Function<String, Uni<Integer>> port =
        use -> leases.acquire(LeaseKind.PORT, key(use), Wish.ANY).map(Grant::port);
    return (fixed == 0 ? port.apply("api") : Uni.createFrom().item(fixed))
        .chain(api -> port.apply("cluster").map(raft -> new ServerConfig.ListenPorts(api, raft)));
  }

  List<LeaseKey> keys() {
    return List.of(key("api"), key("cluster"));
  }

  private LeaseKey key(String use) {
    return new LeaseKey(path, "", ServerConfig.CHILD_PREFIX + server + "-" + use);
  }
}
