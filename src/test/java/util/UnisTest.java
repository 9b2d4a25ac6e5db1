package util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnisTest {
  private static final List<Integer> MANY = IntStream.range(0, 100_000).boxed().toList();

  private final List<Integer> done = new ArrayList<>();

  @Test
  void eachGoesInOrderUpToAFailure() {
    assertThatThrownBy(Unis.each(MANY, item -> failAt(99_000, item)).await()::indefinitely)
        .hasMessage("99000");
    assertThat(done).isEqualTo(MANY.subList(0, 99_000));
  }

  @Test
  void allGoesPastAFailure() {
    assertThatThrownBy(Unis.all(MANY, item -> failAt(0, item)).await()::indefinitely)
        .hasMessage("0");
    assertThat(done).hasSize(MANY.size() - 1);
  }

  private Uni<Void> failAt(int bad, int item) {
    return item == bad
        ? Uni.createFrom().failure(new IllegalStateException("" + item))
        : Unis.done().invoke(() -> done.add(item));
  }
}
