package bus.transport;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the lease controllers reach the allocator on behalf of lease objects. */
public final class ObjectLeases {
  /** The topic of {@link Serve} and {@link Gone}. */
  public static final String REQUESTS = "leases.objects";

  /**
   * Answer a lease, which is confirmed if it was just read from the server. The reply is a {@link
   * Served}.
   */
  public record Serve(LeaseKind kind, LeaseRequest request, boolean confirmed) {}

  /**
   * The allocator's answer.
   *
   * @param watched whether a refused lease will be woken when things change; if not, it must ask
   *     again
   */
  public record Served(LeaseDecision answer, boolean watched) {}

  /** Free what a lease held. It is answered once the allocator has taken it on. */
  public record Gone(LeaseKind kind, String uid) {}

  /**
   * A lease has a new answer. If the allocator has worked it out already, it comes with its
   * request.
   */
  public record WakeUp(
      Holder holder, @Nullable LeaseRequest request, @Nullable LeaseDecision answer) {}

  /** The wake-ups of one step of the allocator, such as a commit. */
  public record WakeUps(List<WakeUp> all) {}

  private final Bus bus;

  public ObjectLeases(Bus bus) {
    this.bus = bus;
  }

  /** The topic on which {@link WakeUps} are published. */
  public static String wakeUpsOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? "subnets.wakeups" : "ports.wakeups";
  }

  public Uni<Served> serve(LeaseKind kind, LeaseRequest request, boolean confirmed) {
    return bus.request(REQUESTS, new Serve(kind, request, confirmed), Served.class);
  }

  public Uni<Gone> gone(LeaseKind kind, String uid) {
    return bus.request(REQUESTS, new Gone(kind, uid), Gone.class);
  }

  public Multi<WakeUps> wakeUps(LeaseKind kind) {
    return bus.messages(wakeUpsOf(kind), WakeUps.class);
  }
}
