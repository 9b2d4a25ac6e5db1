package ledger;

import alloc.Allocator;
import alloc.Answer;
import alloc.Ask;
import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.Refusal;
import bus.Bus;
import bus.Grant;
import bus.HostRequest;
import io.vertx.core.eventbus.Message;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** Answers the host's acquires and releases, one at a time per key and each once it is durable. */
final class HostCounter {
  private static final Refusal UNREACHABLE =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger cannot be written; the release is retried");

  private final Bus bus;
  private final LeaseKind kind;
  private final Allocator allocator;

  /** The first of each line has been put to the allocator. */
  private final Map<String, Queue<Message<HostRequest>>> lines = new HashMap<>();

  private final Map<String, Answer> answers = new LinkedHashMap<>();
  private final Set<String> releasing = new HashSet<>();

  HostCounter(Bus bus, LeaseKind kind, Allocator allocator) {
    this.bus = bus;
    this.kind = kind;
    this.allocator = allocator;
  }

  static void refuse(Bus bus, Message<?> request, String why) {
    bus.reply(request, new HostRequest.Reply(List.of(), new Refusal(Reason.ALLOCATE_FAILED, why)));
  }

  void take(LeaseKey key, Message<HostRequest> request) {
    Queue<Message<HostRequest>> line =
        lines.computeIfAbsent(key.toString(), id -> new ArrayDeque<>(1));
    line.add(request);
    if (line.size() == 1) {
      begin(key.toString(), request.body());
    }
  }

  /** Notes the allocator's answer for {@link #deliver}, which may call the allocator. */
  void answered(String key, Answer answer) {
    answers.put(key, answer);
  }

  /** Replies to what has an answer, and starts what was behind it. */
  void deliver() {
    Map<String, HostRequest.Reply> replies = new LinkedHashMap<>();
    do {
      replies.clear();
      answers.forEach((key, answer) -> replies.put(key, replyTo(answer)));
      answers.clear();
      for (String key : List.copyOf(releasing)) {
        if (!allocator.holds(key) || allocator.isStuck(key)) {
          releasing.remove(key);
          replies.put(
              key, new HostRequest.Reply(List.of(), allocator.holds(key) ? UNREACHABLE : null));
        }
      }
      replies.forEach(this::finish);
    } while (!replies.isEmpty());
  }

  boolean isIdle() {
    return lines.isEmpty();
  }

  void refuseAll(String why) {
    lines.values().forEach(line -> line.forEach(request -> refuse(bus, request, why)));
    lines.clear();
  }

  private void begin(String key, HostRequest request) {
    if (request instanceof HostRequest.Acquire acquire) {
      Answer answer = allocator.ask(Ask.byHost(acquire.key(), acquire.wish()), Instant.now());
      if (!(answer instanceof Answer.Committing)) {
        answers.put(key, answer);
      }
    } else {
      allocator.release(key, Instant.now());
      releasing.add(key);
    }
  }

  private void finish(String key, HostRequest.Reply reply) {
    Queue<Message<HostRequest>> line = lines.get(key);
    if (line == null) {
      return;
    }
    bus.reply(line.remove(), reply);
    if (line.isEmpty()) {
      lines.remove(key);
    } else {
      begin(key, line.element().body());
    }
  }

  private HostRequest.Reply replyTo(Answer answer) {
    return answer instanceof Answer.Granted granted
        ? new HostRequest.Reply(List.of(Grant.of(kind, granted.grant())), null)
        : new HostRequest.Reply(List.of(), ((Answer.Refused) answer).refusal());
  }
}
