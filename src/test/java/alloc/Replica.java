package alloc;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import settings.Settings;

/** An allocator on a {@link FakeLedger}, whose every step the test takes by hand. */
final class Replica implements Allocator.Events {
  final Allocator allocator;
  final Map<String, Answer> answers = new HashMap<>();
  final List<Book.Write> inFlight = new ArrayList<>();
  Instant now;

  private final FakeLedger ledger;
  private final Map<String, Book.Versioned> postponed = new HashMap<>();
  private int watched;

  Replica(
      FakeLedger ledger, LeaseKind kind, String config, HostUse hostUse, long seed, Instant now) {
    this.ledger = ledger;
    this.now = now;
    allocator =
        new Allocator(
            kind, Pool.of(kind, Settings.parse(config)), hostUse, new Random(seed)::nextLong, this);
    allocator.book().load(List.copyOf(ledger.pages.values()));
    watched = ledger.history.size();
  }

  Answer ask(Ask ask) {
    Answer answer = allocator.ask(ask, now);
    if (answer instanceof Answer.Unconfirmed) {
      answer = allocator.askConfirmed(ask, now);
    }
    answers.put(ask.holderId(), answer);
    return answer;
  }

  void flush() {
    inFlight.addAll(allocator.book().flush(Integer.MAX_VALUE, page -> true));
  }

  /** Lets a write reach the ledger and its answer come back. */
  void complete(Book.Write write) {
    inFlight.remove(write);
    String page = write.page().name();
    String version = ledger.write(write);
    if (version == null) {
      allocator.book().conflicted(page, ledger.pages.get(page));
    } else {
      allocator.book().written(page, version);
    }
    resume(page);
  }

  /** Ends a write without an answer. Whether it ever lands is up to the caller. */
  void lose(Book.Write write) {
    inFlight.remove(write);
    allocator.book().failed(write.page().name());
    allocator.writeFailed(now);
    resume(write.page().name());
  }

  /** Delivers the watch's next event, and says whether there was one. */
  boolean watch() {
    if (watched == ledger.history.size()) {
      return false;
    }
    Book.Versioned next = ledger.history.get(watched++);
    postponed.put(next.page().name(), next);
    resume(next.page().name());
    return true;
  }

  /** Runs until there is nothing left to read or write, and says whether there was anything. */
  boolean quiesce() {
    boolean busy = false;
    for (int steps = 0; ; steps++) {
      assertThat(steps).as("the allocator comes to rest").isLessThan(10_000);
      flush();
      if (!inFlight.isEmpty()) {
        complete(inFlight.get(0));
      } else if (!watch()) {
        return busy;
      }
      busy = true;
    }
  }

  private void resume(String page) {
    if (inFlight.stream().noneMatch(write -> write.page().name().equals(page))) {
      Book.Versioned read = postponed.remove(page);
      if (read != null) {
        allocator.book().read(read.page(), read.version());
      }
      allocator.pagesChanged(now);
    }
  }

  @Override
  public void changed(Entry before, Entry after) {}

  @Override
  public void answered(Ask ask, Answer answer) {
    answers.put(ask.holderId(), answer);
  }
}
