package host.front;

import static java.util.Objects.requireNonNullElse;

import api.Condition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import settings.Address;
import util.VersionedJson;

/** What a front keeps across restarts: the content of its state file. */
record FrontState(
    String address,
    String backend,
    long generation,
    @Nullable String switchedAt,
    Map<String, Long> holds) {

  private static final VersionedJson<FrontState> FORMAT =
      new VersionedJson<>(FrontState.class, 1, 1);
  static final FrontState NEW = new FrontState("", "", 0, null, Map.of());

  FrontState {

    address = requireNonNullElse(address, "");
    backend = requireNonNullElse(backend, "");
    holds = Protocol.sorted(holds);
  }

  /** Blocks. Only a missing file means a new front; any other fault would lose its holds. */
  static FrontState read(Path file) throws IOException {
    try {
      return FORMAT.read(file).orElse(NEW).checked();
    } catch (VersionedJson.FormatException e) {
      throw unreadable(file, "it " + e.getMessage(), e);
    } catch (IllegalArgumentException e) {
      throw unreadable(file, e.getMessage(), e);
    } catch (IOException e) {
      throw unreadable(file, e.toString(), e);
    }
  }

  /** Blocks until the file is synced and in place. */
  FrontState write(Path file) throws IOException {
    try {
      FORMAT.write(file, this);
      return this;
    } catch (IOException e) {
      throw new IOException("cannot write the state file " + file + ": " + e, e);
    }
  }

  /** Where to listen: as asked, except that port 0 stands for the recorded port if there is one. */
  Address listenAddress(Address asked) {
    return asked.port() != 0 || address.isEmpty()
        ? asked
        : new Address(asked.host(), Address.parse(address).port());
  }

  FrontState listeningOn(Address bound) {
    return new FrontState(bound.toString(), backend, generation, switchedAt, holds);
  }

  FrontState switchedTo(String next, Instant now) {
    return new FrontState(address, next, generation + 1, Condition.timestamp(now), holds);
  }

  FrontState holding(String name, long port) {
    Map<String, Long> more = new HashMap<>(holds);
    more.put(name, port);
    return new FrontState(address, backend, generation, switchedAt, more);
  }

  FrontState without(String name) {
    Map<String, Long> fewer = new HashMap<>(holds);
    fewer.remove(name);
    return new FrontState(address, backend, generation, switchedAt, fewer);
  }

  private FrontState checked() {
    if (!address.isEmpty()) {
      Address.parse(address);
    }
    if (!backend.isEmpty()) {
      Protocol.backend(backend);
    }
    holds.forEach(
        (name, port) -> {
          Protocol.checkHoldName(name);
          Protocol.require(Protocol.isPort(port), "the hold " + name + " has no port of 1-65535");
        });
    return this;
  }

  private static IOException unreadable(Path file, @Nullable String why, Exception cause) {
    return new IOException("cannot read the state file " + file + ": " + why, cause);
  }
}
