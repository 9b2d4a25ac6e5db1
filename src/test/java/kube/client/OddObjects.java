package kube.client;

import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import util.Json;

/** A seeded generator of the oddest JSON that an API server stores. */
final class OddObjects {
  private static final List<String> WORDS =
      List.of(
          "metadata",
          "name",
          "uid",
          "items",
          "managedFields",
          "kcp.io/cluster",
          "object",
          "\"",
          "\\",
          "\\\"",
          "}",
          "]",
          "{",
          ",",
          ":",
          "\n",
          "<",
          "\u2028",
          "\uD83D\uDE00",
          "é",
          "\u0001",
          " ");

  private final Random random;

  OddObjects(long seed) {
    random = new Random(seed);
  }

  String text() {
    int words = random.nextInt(30) == 0 ? 20_000 : random.nextInt(4);
    return random.ints(words, 0, WORDS.size()).mapToObj(WORDS::get).collect(Collectors.joining());
  }

  /** Any value, as JSON text. A few nest far deeper than can be decoded. */
  String value(int depth) {
    return switch (random.nextInt(depth > 3 ? 5 : 9)) {
      case 0 -> Json.tree(text()).toString();
      case 1 -> Long.toString(random.nextLong());
      case 2 -> List.of("1e308", "-0.0", "1.5e-300", "9223372036854775807").get(random.nextInt(4));
      case 3 -> List.of("true", "false", "null").get(random.nextInt(3));
      case 4 -> List.of("{}", "[]", "\"\"").get(random.nextInt(3));
      case 5 -> several(() -> value(depth + 1), "[", "]");
      case 6 -> {
        int levels = random.nextInt(8) == 0 ? 600 + random.nextInt(3000) : 40;
        yield "{\"a\":[".repeat(levels / 2) + "]}".repeat(levels / 2);
      }
      default -> object(depth);
    };
  }

  String object(int depth) {
    AtomicInteger count = new AtomicInteger();
    return several(
        () -> Json.tree(text() + "x".repeat(count.getAndIncrement())) + ":" + value(depth + 1),
        "{",
        "}");
  }

  private String several(Supplier<String> one, String open, String close) {
    return Stream.generate(one)
        .limit(random.nextInt(5))
        .collect(Collectors.joining(",", open, close));
  }
}
