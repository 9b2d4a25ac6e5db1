package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PagerTest {
  @ParameterizedTest
  @CsvSource({"400, 1400000, 1", "50000, 1000, 1", "5000, 1400000, 130", "20, 6500000, 1"})
  void theBytesAskedForStayInProportionToTheList(int count, int bytes, int everyNth) {
    IntUnaryOperator sizeOf = index -> index % everyNth == 0 ? bytes : 1000;
    AtomicLong asked = new AtomicLong();
    Pager.Source server =
        (query, most) -> {
          int from = query.startsWith("limit") ? 0 : Integer.parseInt(query.split("[=&]")[1]);
          int to = Math.min(count, from + Integer.parseInt(query.replaceAll(".*limit=", "")));
          long size = IntStream.range(from, to).mapToLong(sizeOf::applyAsInt).sum();
          asked.addAndGet(size);
          String page =
              "{\"metadata\":{\"resourceVersion\":\"1\",\"continue\":\"%s\"},\"items\":[%s]}"
                  .formatted(to == count ? "" : to, "{},".repeat(to - from));
          return size > most
              ? Uni.createFrom().failure(Failures.tooLarge(most))
              : Uni.createFrom().item(Arrays.copyOf(page.getBytes(UTF_8), (int) size));
        };
    AtomicInteger read = new AtomicInteger();

    new Pager(server, Keying.VERBATIM, object -> read.incrementAndGet())
        .read()
        .await()
        .indefinitely();

    assertThat(read).hasValue(count);
    assertThat(asked.get())
        .isLessThan(5 * IntStream.range(0, count).mapToLong(sizeOf::applyAsInt).sum() / 2);
  }
}
