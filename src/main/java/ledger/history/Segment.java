package ledger.history;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holding;
import alloc.values.Block;
import api.Resource;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * One ConfigMap of one tenant's history, in format version 1. New holdings go to the tenant's head
 * segment, which is copied to a numbered one when it is full.
 *
 * @param number how many segments of this tenant have been filled before it
 * @param after when the latest holding in those ended
 * @param lines one holding each, as a JSON array
 */
record Segment(long number, Instant after, List<String> lines) {
  static final String LABEL = Resource.GROUP + "/history";

  /** The annotation that says when a segment's latest holding ended. */
  static final String LATEST = Resource.GROUP + "/latest";

  static final int MAX_LINES = 250;
  static final Segment FIRST = new Segment(0, Instant.EPOCH, List.of());

  private static final int MAX_CHARACTERS = 100_000;
  private static final String VERSION = "1";

  static Segment read(JsonNode configMap) {
    JsonNode data = configMap.path("data");
    if (!data.path("format").asString("").equals(VERSION)) {
      throw new IllegalStateException(
          "the ConfigMap %s is no history of format %s; delete it"
              .formatted(configMap.at("/metadata/name").asString(), VERSION));
    }
    return new Segment(
        data.path("number").asLong(0),
        Instant.ofEpochSecond(data.path("after").asLong(0)),
        data.path("holdings").asString("").lines().toList());
  }

  static String labelOf(LeaseKind kind) {
    return kind.noun() + "s";
  }

  ObjectNode write(LeaseKind kind, String name) {
    ObjectNode configMap = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
    ObjectNode metadata = configMap.putObject("metadata").put("name", name);
    metadata.putObject("labels").put(LABEL, labelOf(kind));
    metadata.putObject("annotations").put(LATEST, Long.toString(latest(kind).getEpochSecond()));
    configMap
        .putObject("data")
        .put("format", VERSION)
        .put("number", Long.toString(number))
        .put("after", Long.toString(after.getEpochSecond()))
        .put("holdings", String.join("\n", lines));
    return configMap;
  }

  boolean isFull() {
    return isFull(lines);
  }

  /** The empty segment that follows this one. */
  Segment next(LeaseKind kind) {
    return new Segment(number + 1, latest(kind), List.of());
  }

  /** This segment with as many holdings as fit, which are taken from the queue. */
  Segment filledFrom(Queue<Holding> holdings) {
    List<String> more = new ArrayList<>(lines);
    while (!holdings.isEmpty() && !isFull(more)) {
      more.add(lineOf(holdings.remove()));
    }
    return new Segment(number, after, more);
  }

  /** A line that was damaged by hand costs only itself. */
  Stream<Holding> holdings(LeaseKind kind) {
    return lines.stream().flatMap(line -> parse(kind, line).stream());
  }

  private Instant latest(LeaseKind kind) {
    return holdings(kind)
        .map(each -> requireNonNull(each.until()))
        .reduce(after, BinaryOperator.maxBy(Comparator.naturalOrder()));
  }

  private static boolean isFull(List<String> lines) {
    return lines.size() >= MAX_LINES
        || lines.stream().mapToInt(String::length).sum() >= MAX_CHARACTERS;
  }

  private static String lineOf(Holding holding) {
    return Json.MAPPER.writeValueAsString(
        List.of(
            holding.value().toString(),
            holding.since().getEpochSecond(),
            requireNonNull(holding.until()).getEpochSecond(),
            holding.pool(),
            holding.key().workspace(),
            holding.key().cluster(),
            holding.key().purpose(),
            holding.lease(),
            holding.holderId(),
            holding.verified()));
  }

  private static Optional<Holding> parse(LeaseKind kind, String line) {
    try {
      JsonNode cells = Json.MAPPER.readTree(line);
      IntFunction<String> text = index -> cells.required(index).asString();
      return Block.read(kind, text.apply(0))
          .map(
              value ->
                  new Holding(
                      value,
                      text.apply(3),
                      new LeaseKey(text.apply(4), text.apply(5), text.apply(6)),
                      text.apply(7),
                      text.apply(8),
                      cells.required(9).asBoolean(),
                      Instant.ofEpochSecond(cells.required(1).asLong()),
                      Instant.ofEpochSecond(cells.required(2).asLong())));
    } catch (JacksonException | DateTimeException damaged) {
      return Optional.empty();
    }
  }
}
