package bench;

import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits for what a watch's thread reports. */
final class Monitors {
  private Monitors() {}

  /** Tests the condition under the monitor each time that is notified, and fails in the end. */
  static void await(
      Object monitor, Duration patience, BooleanSupplier reached, Supplier<String> failure) {
    Instant deadline = Instant.now().plus(patience);
    synchronized (monitor) {
      while (!reached.getAsBoolean()) {
        if (Instant.now().isAfter(deadline)) {
          throw new IllegalStateException(failure.get());
        }
        try {
          monitor.wait(1000);
        } catch (InterruptedException e) {
          throw new IllegalStateException(e);
        }
      }
    }
  }
}
