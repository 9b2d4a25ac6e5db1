package runtime.engine;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Keeps a fault in an application's callback from ending the controller that calls it. */
final class Callbacks {
  private Callbacks() {}

  /** Errors that leave the JVM sound count as faults too; running out of memory does not. */
  static <V> V call(Supplier<V> callback, Function<Throwable, V> onFault) {
    try {
      return callback.get();
    } catch (RuntimeException | AssertionError | StackOverflowError | LinkageError fault) {
      return onFault.apply(fault);
    }
  }

  static void run(Runnable callback, Consumer<Throwable> onFault) {
    Optional<Throwable> fault =
        call(
            () -> {
              callback.run();
              return Optional.empty();
            },
            Optional::of);
    fault.ifPresent(onFault);
  }
}
