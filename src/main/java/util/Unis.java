package util;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.function.Function;
import java.util.function.Supplier;

/** Steps of a Mutiny chain that run only for their effect. Each starts on subscription. */
public final class Unis {
  private Unis() {}

  public static Uni<Void> done() {
    return Uni.createFrom().voidItem();
  }

  public static Uni<Void> when(boolean needed, Supplier<Uni<?>> work) {
    return needed ? done().call(work) : done();
  }

  /** Does the work for many items at once. One's failure stops no other, and is reported last. */
  public static <T> Uni<Void> all(Iterable<T> items, Function<T, Uni<?>> work) {
    return Multi.createFrom()
        .iterable(items)
        .onItem()
        .transformToUni(item -> done().call(() -> work.apply(item)))
        .collectFailures()
        .merge()
        .onItem()
        .ignoreAsUni();
  }

  /** Does the work for one item after another, and stops at the first failure. */
  public static <T> Uni<Void> each(Iterable<T> items, Function<T, Uni<?>> work) {
    return Multi.createFrom().iterable(items).call(work).onItem().ignoreAsUni();
  }
}
