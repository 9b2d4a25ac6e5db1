package web;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import replicas.Member;

/**
 * One replica's answer to a question.
 *
 * @param answer null if it gave none
 * @param problem why it gave none
 */
record Heard<T>(Member replica, @Nullable T answer, String problem) {
  static <T> Stream<T> answers(List<Heard<T>> all) {
    return all.stream().map(Heard::answer).filter(Objects::nonNull);
  }

  /** The places of the replicas that gave no answer. */
  static <T> List<String> silent(List<Heard<T>> all) {
    return all.stream()
        .filter(each -> each.answer == null)
        .map(each -> each.replica.place())
        .toList();
  }
}
