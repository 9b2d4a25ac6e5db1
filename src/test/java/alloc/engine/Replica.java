package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKind;
import alloc.pages.CrossChecks;
import alloc.pages.LeaseRecord;
import alloc.pages.PageLayout;
import alloc.pages.PageSet;
import alloc.policy.HostUse;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.Pool;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import ledger.pools.ConfiguredPools;
import settings.Settings;

/** An allocator on a {@link FakeLedger}, whose every step the test takes by hand. */
final class Replica implements Allocator.Events {
  final Allocator allocator;
  final Map<String, LeaseDecision> answers = new HashMap<>();
  final List<String> log = new ArrayList<>();
  Instant now;

  private final FakeLedger ledger;
  private final LeaseKind kind;
  private int watched;

  Replica(
      FakeLedger ledger, LeaseKind kind, String config, HostUse hostUse, long seed, Instant now) {
    this.ledger = ledger;
    this.now = now;
    allocator = new Allocator(kind, hostUse, new Random(seed)::nextLong, this);
    this.kind = kind;
    usePools(config);
    allocator.pageSet().load(List.copyOf(ledger.pages.values()));
    allocator.followOwnership(workspace -> true, 0, 1);
    watched = ledger.history.size();
  }

  LeaseDecision decide(LeaseRequest request) {
    LeaseDecision answer = allocator.decide(request, now);
    if (answer instanceof LeaseDecision.Unconfirmed) {
      answer = allocator.decideConfirmed(request, now);
    }
    answers.put(request.holderId(), answer);
    return answer;
  }

  void usePools(String config) {
    allocator.usePools(
        new ConfiguredPools(kind)
            .of(Settings.parse(config)).pools().stream().map(Pool::of).toList());
  }

  /** Makes the cross-check that is due, with the reads that the page store would make. */
  boolean crossCheck() {
    CrossChecks.Check check = allocator.pageSet().crossChecks().due();
    if (check != null) {
      ledger.pages.values().stream()
          .filter(read -> check.everyPage() || read.page().name().equals(PageLayout.WIDE))
          .forEach(read -> allocator.pageSet().read(read.page(), read.version()));
      allocator.pageSet().checked(check);
      allocator.pagesChanged(now);
    }
    return check != null;
  }

  List<PageSet.Write> flush() {
    return allocator.pageSet().flush(Integer.MAX_VALUE, page -> true, now);
  }

  /** Lets a write reach the ledger and its answer come back. */
  void complete(PageSet.Write write) {
    String page = write.page().name();
    String version = ledger.write(write);
    if (version == null) {
      allocator.pageSet().conflicted(page, ledger.pages.get(page));
    } else {
      allocator.pageSet().written(page, version);
    }
    allocator.pagesChanged(now);
  }

  /** Runs until there is nothing left to read or write, and says whether there was anything. */
  boolean quiesce() {
    for (int steps = 0; ; steps++) {
      assertThat(steps).as("the allocator comes to rest").isLessThan(100_000);
      List<PageSet.Write> writes = flush();
      writes.forEach(this::complete);
      if (crossCheck()) {
        continue;
      } else if (writes.isEmpty() && watched == ledger.history.size()) {
        return steps > 0;
      } else if (writes.isEmpty()) {
        PageSet.Versioned next = ledger.history.get(watched++);
        allocator.pageSet().read(next.page(), next.version());
        allocator.pagesChanged(now);
      }
    }
  }

  @Override
  public void changed(LeaseRecord before, LeaseRecord after) {}

  @Override
  public void answered(LeaseRequest request, LeaseDecision answer) {
    answers.put(request.holderId(), answer);
  }

  @Override
  public void note(String message) {
    log.add(message);
  }

  @Override
  public void warn(String message) {
    log.add(message);
  }
}
