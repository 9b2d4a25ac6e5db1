package bench;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.IntFunction;

/** Makes many calls at once. */
final class Burst {
  private Burst() {}

  /**
   * Makes a call for each number, so many at a time, and returns the answers in order. Mutiny's
   * {@code merge} looks at every open call for each answer, which would be most of what is timed.
   */
  static <T> List<T> each(int count, int inFlight, IntFunction<Uni<T>> call) {
    Semaphore places = new Semaphore(inFlight);
    List<CompletableFuture<T>> answers = new ArrayList<>();
    for (int n = 0; n < count; n++) {
      places.acquireUninterruptibly();
      answers.add(
          call.apply(n)
              .onTermination()
              .invoke(() -> places.release())
              .subscribeAsCompletionStage());
    }
    return answers.stream().map(CompletableFuture::join).toList();
  }
}
