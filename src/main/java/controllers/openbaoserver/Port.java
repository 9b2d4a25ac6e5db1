package controllers.openbaoserver;

import alloc.LeaseKey;
import java.util.Optional;
import java.util.stream.Stream;
import openbao.Launch;

/** A server's leased ports, and the keys of their host-side leases. */
enum Port {
  API("-api"),
  CLUSTER("-cluster");

  private final String suffix;

  Port(String suffix) {
    this.suffix = suffix;
  }

  LeaseKey keyOf(ManagedServer server, String path) {
    return new LeaseKey(path, "", server.process().name() + suffix);
  }

  /** The name of the server's process, if the key is of a server's port. */
  static Optional<String> processOf(LeaseKey key) {
    String purpose = key.purpose();
    return Stream.of(values())
        .filter(port -> key.cluster().isEmpty() && purpose.endsWith(port.suffix))
        .map(port -> purpose.substring(0, purpose.length() - port.suffix.length()))
        .filter(process -> process.startsWith(Launch.childName("")))
        .findAny();
  }
}
