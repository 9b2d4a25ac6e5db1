package ledger;

import static java.util.Objects.requireNonNull;

import alloc.Reason;
import alloc.pages.Holder;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import bus.transport.ObjectLeases;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import replicas.OwnedWorkspaces;

/**
 * Answers the requests of lease objects. One whose workspace is not open yet waits a moment, and is
 * then sent away and woken later, so that it holds no worker of its controller.
 */
final class ObjectRequests {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Surroundings around;
  private final Sessions sessions;
  private final ChangePublisher publisher;
  private final ParkedRequests parked;

  /** Leases that were sent away without an answer, and are woken once they can have one. */
  private final Map<String, Holder> sentAway = new LinkedHashMap<>();

  /** The first scan grants in bulk. A request that comes before that is stored would come twice. */
  private boolean firstCommitDone;

  ObjectRequests(Surroundings around, Sessions sessions, ChangePublisher publisher) {
    this.around = around;
    this.sessions = sessions;
    this.publisher = publisher;
    parked = new ParkedRequests(around.timers());
  }

  void serve(ObjectLeases.Serve serve, Consumer<ObjectLeases.Served> reply) {
    LeaseRequest request = serve.request();
    String workspace = requireNonNull(request.holder()).workspace();
    long term = around.ownership().now().term(workspace);
    Instant deadline = around.now().plus(PATIENCE);
    if (firstCommitDone && sessions.isOpen(workspace)) {
      answer(request, serve.confirmed(), reply);
      return;
    }
    parked.add(
        () -> {
          firstCommitDone |= sessions.current().ready() && around.now().isAfter(deadline);
          // In a later term the lease may be gone, with nobody left to say so.
          boolean ready =
              firstCommitDone
                  && sessions.isOpen(workspace)
                  && around.ownership().now().term(workspace) == term;
          if (ready) {
            answer(request, false, reply);
          }
          return ready;
        },
        () -> sendAway(request, reply),
        sessions.isStopped() ? Instant.MIN : deadline);
  }

  void gone(String uid) {
    sentAway.remove(uid);
    sessions.current().release(uid);
  }

  /** Call after each change of the session. */
  void retry() {
    boolean ready = sessions.current().ready();
    firstCommitDone |= ready && sessions.current().allocator.pageSet().idle();
    parked.retry();
    if (ready && !sentAway.isEmpty()) {
      OwnedWorkspaces owned = around.ownership().now();
      List<Holder> due =
          sentAway.values().stream()
              .filter(each -> sessions.isOpen(each.workspace()) || !owned.holds(each.workspace()))
              .toList();
      due.forEach(holder -> publisher.wake(requireNonNull(sentAway.remove(holder.uid()))));
    }
  }

  void close() {
    parked.giveUpAll();
  }

  private void answer(
      LeaseRequest request, boolean confirmed, Consumer<ObjectLeases.Served> reply) {
    LedgerSession session = sessions.current();
    LeaseDecision answer = session.serve(request, confirmed);
    reply.accept(
        new ObjectLeases.Served(
            answer, !session.allocator.turnedAway(requireNonNull(request.holder()), answer)));
  }

  /** A status that shows a value may be the only evidence of its grant, so it is left as it is. */
  private void sendAway(LeaseRequest request, Consumer<ObjectLeases.Served> reply) {
    sentAway.put(request.holderId(), requireNonNull(request.holder()));
    reply.accept(
        new ObjectLeases.Served(
            sessions.isStopped() && request.shown().isEmpty()
                ? new LeaseDecision.Refused(Reason.ALLOCATE_FAILED, Sessions.STOPPED)
                : LeaseDecision.COMMITTING,
            true));
  }
}
