package web;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import metrics.history.Health;
import org.jspecify.annotations.Nullable;

/**
 * An object in a list.
 *
 * @param since when it went into trouble or came out of it
 * @param nextAt null for not without an event
 * @param lastKnown whether no replica can say at present that this still holds
 */
record ObjectRow(
    String controller,
    String kind,
    String workspace,
    String name,
    Health.State state,
    String reason,
    Instant since,
    @Nullable Instant nextAt,
    boolean lastKnown) {
  /** Failures first, in an order that holds still between refreshes. */
  static final Comparator<ObjectRow> ORDER =
      Comparator.comparing(ObjectRow::state)
          .reversed()
          .thenComparing(ObjectRow::workspace)
          .thenComparing(ObjectRow::name)
          .thenComparing(ObjectRow::controller);

  static ObjectRow of(Remembered.Known object) {
    return new ObjectRow(
        object.controller().name(),
        object.controller().kind(),
        object.report().place(),
        object.report().qualifiedName(),
        object.health().state(),
        object.health().reason(),
        Instant.ofEpochMilli(object.last().since()),
        object.last().nextAt(),
        object.lastKnown());
  }

  /** Rows of several replicas in order. Of two for one object, what is known now is kept. */
  static Stream<ObjectRow> merge(Stream<ObjectRow> rows) {
    return rows
        .collect(
            Collectors.toMap(
                row -> List.of(row.controller, row.workspace, row.name),
                row -> row,
                (one, other) -> one.lastKnown ? other : one))
        .values()
        .stream()
        .sorted(ORDER);
  }

  /** The row's place in {@link #ORDER}, as {@link #at} reads it. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  String cursor() {
    return String.join(" ", state.name(), workspace, controller, name);
  }

  static ObjectRow at(String cursor) {
    String[] parts = cursor.split(" ", 4);
    if (parts.length < 4 || !parts[0].matches("FAILING|WAITING")) {
      throw new IllegalArgumentException("after is not the cursor of a row");
    }
    return new ObjectRow(
        parts[2],
        "",
        parts[1],
        parts[3],
        Health.State.valueOf(parts[0]),
        "",
        Instant.EPOCH,
        null,
        false);
  }

  ObjectRow asLastKnown() {
    return new ObjectRow(controller, kind, workspace, name, state, reason, since, nextAt, true);
  }
}
