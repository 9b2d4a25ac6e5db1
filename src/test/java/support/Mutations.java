package support;

import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Seeded damage to well-formed samples, for fuzzing a parser. */
public final class Mutations {
  private Mutations() {}

  /** One of the samples after a few edits: cuts, repeats, odd characters and the given words. */
  public static String of(Random random, List<String> samples, List<String> words) {
    StringBuilder text = new StringBuilder(samples.get(random.nextInt(samples.size())));
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int from = random.nextInt(text.length() + 1);
      int to = Math.min(text.length(), from + random.nextInt(12));
      String word = words.get(random.nextInt(words.size()));
      List<MatchResult> values = Pattern.compile("[\\w./*-]+").matcher(text).results().toList();
      switch (values.isEmpty() ? 0 : random.nextInt(8)) {
        case 0 -> text.insert(from, word);
        case 1 -> text.delete(from, to);
        case 2 -> text.insert(from, text.substring(from, to).repeat(1 << random.nextInt(12)));
        case 3 -> text.insert(from, (char) random.nextInt(random.nextBoolean() ? 128 : 65_536));
        default -> {
          MatchResult value = values.get(random.nextInt(values.size()));
          text.replace(value.start(), value.end(), word);
        }
      }
    }
    return text.toString();
  }

  /** The seeds to try: the usual few, or as many as {@code -Dfuzz} says. */
  public static IntStream seeds(int usual) {
    return IntStream.range(0, Integer.getInteger("fuzz", usual));
  }
}
