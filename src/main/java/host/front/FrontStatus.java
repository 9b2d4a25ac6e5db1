package host.front;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A front at one moment. The counts are since it started.
 *
 * @param generation how often the backend has been switched
 * @param open the open connections of each backend, those still dialling too
 * @param inherited always false: the front binds its own listener
 */
public record FrontStatus(
    String address,
    String backend,
    long generation,
    @Nullable String switchedAt,
    Map<String, Integer> open,
    long accepted,
    long dialFailures,
    long idleClosed,
    @JsonInclude(Include.NON_EMPTY) Map<String, Long> holds,
    boolean inherited,
    long pid) {

  public FrontStatus {
    address = requireNonNullElse(address, "");
    backend = requireNonNullElse(backend, "");
    open = Protocol.sorted(open);
    holds = Protocol.sorted(holds);
  }
}
