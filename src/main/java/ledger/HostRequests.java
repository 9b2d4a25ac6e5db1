package ledger;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.engine.Allocator;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.Refusal;
import bus.transport.BusLeases;
import bus.transport.HostRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import replicas.OwnedWorkspaces;

/** Answers the host's acquires and releases, one at a time per key and each once it is durable. */
final class HostRequests {
  private static final Refusal UNREACHABLE =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger cannot be reached; try again");

  /** A request, and how to answer it. */
  record Call(HostRequest request, Consumer<HostRequest.Reply> reply) {
    /** The key of an acquire or a release. */
    LeaseKey key() {
      return request instanceof HostRequest.Acquire acquire
          ? acquire.key()
          : ((HostRequest.Release) request).key();
    }

    void refuse(String why) {
      reply.accept(new HostRequest.Reply(List.of(), new Refusal(Reason.ALLOCATE_FAILED, why)));
    }
  }

  private final Surroundings around;
  private final LeaseKind kind;

  private final Allocator allocator;
  private final PageStore store;
  private final Runnable onRead;

  /** The first of each line has been put to the allocator. */
  private final Map<String, Queue<Call>> lines = new LinkedHashMap<>();

  private final Map<String, LeaseDecision> answers = new LinkedHashMap<>();
  private final Map<String, List<LeaseRecord>> releasing = new HashMap<>();

  /**
   * By marker page, keys that wait for it to be read: another replica may just have changed them.
   */
  private final Map<String, List<String>> unread = new HashMap<>();

  /**
   * Keys whose marker page has been read, and that wait for the page set to show all that it names.
   */
  private final Map<String, String> read = new LinkedHashMap<>();

  HostRequests(Surroundings around, Allocator allocator, PageStore store, Runnable onRead) {
    this.around = around;
    kind = around.kind();
    this.allocator = allocator;
    this.store = store;
    this.onRead = onRead;
  }

  void take(Call call) {
    LeaseKey key = call.key();
    Queue<Call> line = lines.computeIfAbsent(key.toString(), id -> new ArrayDeque<>(1));
    line.add(call);
    if (line.size() == 1) {
      begin(key.toString());
    }
  }

  /** Notes the allocator's answer for {@link #deliver}, which may call the allocator. */
  void answered(String key, LeaseDecision answer) {
    answers.put(key, answer);
  }

  /** Replies to what has an answer, and starts what was behind it. */
  void deliver() {
    Map<String, HostRequest.Reply> replies = new LinkedHashMap<>();
    do {
      replies.clear();
      read.keySet().retainAll(lines.keySet());
      for (String key : List.copyOf(read.keySet())) {
        String page = requireNonNull(read.get(key));
        if (!page.equals(markerPageOf(key))) {
          // The page has turned out full, or no longer to have the key.
          read.remove(key);
          unread.computeIfAbsent(markerPageOf(key), same -> new ArrayList<>()).add(key);
        } else if (!store.isBusy(page) && !allocator.pageSet().markers().lagsBehind(key)) {
          read.remove(key);
          decide(key);
        } else if (store.isFailing(page)) {
          read.remove(key);
          answers.put(key, new LeaseDecision.Refused(UNREACHABLE, null, null));
        }
      }
      answers.forEach((key, answer) -> replies.put(key, replyTo(answer)));
      answers.clear();
      releasing.forEach(
          (key, entries) -> {
            boolean gone = entries.stream().allMatch(allocator::isGone);
            if (gone || entries.stream().anyMatch(allocator.pageSet()::isFailing)) {
              replies.put(key, new HostRequest.Reply(List.of(), gone ? null : UNREACHABLE));
            }
          });
      replies.keySet().forEach(releasing::remove);
      replies.forEach(this::finish);
    } while (!replies.isEmpty());
    unread.forEach(this::readMarkers);
    unread.clear();
  }

  boolean isServing(String key) {
    return lines.containsKey(key);
  }

  boolean isIdle() {
    return lines.isEmpty();
  }

  /** Hands back the calls that have no answer yet. Each is safe to make again. */
  List<Call> drain() {
    List<Call> all = lines.values().stream().flatMap(Queue::stream).toList();
    lines.clear();
    return all;
  }

  /**
   * Memory may be behind another replica, even an evicted one. It will do for ports, which only
   * this replica writes, and for a new key, whose grant meets any other in a compare-and-swap.
   */
  private void begin(String key) {
    OwnedWorkspaces owned = around.ownership().now();
    boolean isNew =
        requireNonNull(lines.get(key)).element().request() instanceof HostRequest.Acquire
            && !allocator.holds(key);
    if (owned.replicas() == 1 && owned.includesHost() && (isNew || kind == LeaseKind.PORT)) {
      decide(key);
    } else {
      unread.computeIfAbsent(markerPageOf(key), page -> new ArrayList<>()).add(key);
    }
  }

  private String markerPageOf(String key) {
    return allocator.markerPageOf(requireNonNull(lines.get(key)).element().key());
  }

  private void readMarkers(String page, List<String> keys) {
    store
        .read(page)
        .subscribe()
        .with(
            done -> {
              keys.forEach(key -> read.put(key, page));
              onRead.run();
            },
            failure -> {
              keys.forEach(
                  key -> answers.put(key, new LeaseDecision.Refused(UNREACHABLE, null, null)));
              onRead.run();
            });
  }

  private void decide(String key) {
    Queue<Call> line = lines.get(key);
    if (line == null) {
      return;
    }
    if (line.element().request() instanceof HostRequest.Acquire acquire) {
      LeaseDecision answer =
          allocator.decide(LeaseRequest.byHost(acquire.key(), acquire.wish()), around.now());
      if (!(answer instanceof LeaseDecision.Committing)) {
        answers.put(key, answer);
      }
    } else {
      releasing.put(key, allocator.release(key, around.now()));
    }
  }

  private void finish(String key, HostRequest.Reply reply) {
    Queue<Call> line = lines.get(key);
    if (line == null) {
      return;
    }
    line.remove().reply().accept(reply);
    if (line.isEmpty()) {
      lines.remove(key);
    } else {
      begin(key);
    }
  }

  private HostRequest.Reply replyTo(LeaseDecision answer) {
    return answer instanceof LeaseDecision.Granted granted
        ? new HostRequest.Reply(List.of(BusLeases.grantOf(kind, granted.grant())), null)
        : new HostRequest.Reply(List.of(), ((LeaseDecision.Refused) answer).refusal());
  }
}
