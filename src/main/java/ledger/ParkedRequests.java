package ledger;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Requests that cannot be served yet. Each is tried on every change, until its deadline. */
final class ParkedRequests {
  /** One request: {@code serve} says whether it now has been served. */
  private record Parked(BooleanSupplier serve, Runnable giveUp, Instant deadline) {}

  private final Timers timers;
  private final List<Parked> parked = new ArrayList<>();

  ParkedRequests(Timers timers) {
    this.timers = timers;
  }

  /** Tries a request at once, and keeps it if that neither serves it nor finds it overdue. */
  void add(BooleanSupplier serve, Runnable giveUp, Instant deadline) {
    Parked request = new Parked(serve, giveUp, deadline);
    if (!isDone(request)) {
      parked.add(request);
    }
  }

  void retry() {
    parked.removeIf(this::isDone);
  }

  void giveUpAll() {
    parked.forEach(request -> request.giveUp().run());
    parked.clear();
  }

  private boolean isDone(Parked request) {
    if (request.serve().getAsBoolean()) {
      return true;
    } else if (request.deadline().isBefore(timers.now())) {
      request.giveUp().run();
      return true;
    }
    return false;
  }
}
