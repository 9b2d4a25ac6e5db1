package api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One aspect of an object's state, in the shape that {@code kubectl wait} reads. */
public record Condition(
    @JsonPropertyDescription("The aspect reported on, such as Ready.") String type,
    @JsonPropertyDescription("True, False or Unknown.") String status,
    @JsonPropertyDescription("Why, in one CamelCase word that programs can match.") String reason,
    @JsonPropertyDescription("Why, for people.") String message,
    @JsonPropertyDescription("The metadata.generation that this describes.")
        long observedGeneration,
    @JsonPropertyDescription("When status last changed (RFC 3339, UTC).")
        @Nullable String lastTransitionTime) {

  public static final String READY = "Ready";
  public static final String TRUE = "True";
  public static final String FALSE = "False";
  public static final String UNKNOWN = "Unknown";

  /** JSON paths into the Ready condition, for the columns of {@code kubectl get}. */
  static final String READY_STATUS = ".status.conditions[?(@.type==\"Ready\")].status";

  static final String READY_REASON = ".status.conditions[?(@.type==\"Ready\")].reason";
  static final String READY_MESSAGE = ".status.conditions[?(@.type==\"Ready\")].message";

  /** A True or False condition whose time {@link #setIn} fills in. */
  public static Condition of(
      String type, boolean holds, String reason, String message, long generation) {
    return new Condition(type, holds ? TRUE : FALSE, reason, message, generation, null);
  }

  /** Formats a time as status fields show it: RFC 3339, UTC, whole seconds. */
  public static String timestamp(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  public static Optional<Condition> find(@Nullable List<Condition> conditions, String type) {
    for (Condition condition : requireNonNullElse(conditions, List.<Condition>of())) {
      if (condition != null && type.equals(condition.type)) {
        return Optional.of(condition);
      }
    }
    return Optional.empty();
  }

  public boolean holds() {
    return TRUE.equals(status);
  }

  /**
   * Returns the list with this as the only condition of its type. Other types keep their order, and
   * the transition time moves only if the status did.
   */
  public List<Condition> setIn(@Nullable List<Condition> conditions, Instant now) {
    Map<String, Condition> byType = new LinkedHashMap<>();
    for (Condition condition : requireNonNullElse(conditions, List.<Condition>of())) {
      if (condition != null) {
        byType.putIfAbsent(condition.type, condition);
      }
    }
    Condition old = byType.get(type);
    String since =
        old != null && status.equals(old.status) && old.lastTransitionTime != null
            ? old.lastTransitionTime
            : timestamp(now);
    byType.put(type, new Condition(type, status, reason, message, observedGeneration, since));
    return List.copyOf(byType.values());
  }

  /** Does {@link #setIn} for each of several conditions. */
  public static List<Condition> setAll(
      @Nullable List<Condition> old, Instant now, Condition... next) {
    List<Condition> conditions = requireNonNullElse(old, List.of());
    for (Condition condition : next) {
      conditions = condition.setIn(conditions, now);
    }
    return conditions;
  }
}
