package alloc.engine;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.HostUse;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import alloc.recovery.StatusCheck;
import alloc.values.Block;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** One allocator and its leases, named {@code workspace/name}, on a clock that the test turns. */
abstract class AllocatorFixture {
  static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  final FakeLedger ledger = new FakeLedger();
  final Map<String, LeaseRequest> requests = new LinkedHashMap<>();
  HostUse hostUse = HostUse.NONE;
  Replica replica;
  boolean guarded = true;
  boolean complete = true;

  private int created;
  private int starts;

  /** Starts afresh on the ledger with these keys of a pool, and takes a scan and a sweep. */
  void start(String pool) {
    replica = replicaWith(pool, 1000 + starts++);
    scan();
  }

  Replica replicaWith(String pool, long seed) {
    Instant now = replica == null ? START : replica.now;
    return new Replica(
        ledger, LeaseKind.SUBNET, "subnets: {pools: [{" + pool + "}]}", hostUse, seed, now);
  }

  void scan() {
    Set<String> uids =
        requests.values().stream().map(LeaseRequest::holderId).collect(Collectors.toSet());
    replica.allocator.settle(
        new LiveLeases(
            List.copyOf(requests.values()),
            List.of(),
            List.of(),
            uids,
            entry -> true,
            complete,
            guarded),
        workspace -> true,
        replica.now);
    if (complete) {
      replica.allocator.sweep(replica.allocator.suspects(), uids, replica.now);
    }
    replica.quiesce();
    StatusCheck statusCheck = replica.allocator.statusCheck();
    if (statusCheck != null) {
      Map<String, ShownGrant> shown =
          requests.values().stream()
              .collect(Collectors.toMap(LeaseRequest::holderId, LeaseRequest::shown));
      statusCheck.leases().forEach(lease -> statusCheck.found(lease, shown.get(lease.uid())));
      replica.allocator.conclude(statusCheck, replica.now);
      replica.quiesce();
    }
  }

  String lease(String name) {
    return lease(name, Wish.ANY);
  }

  /** Creates a lease and returns its value or reason. */
  String lease(String name, Wish wish) {
    requests.put(name, request(name, wish, ""));
    return valueOf(name);
  }

  /** Creates a lease in a workspace that only claims the path root:a. */
  String unverified(String workspace, String incarnation, String name) {
    Holder holder = new Holder(workspace, name, "uid" + ++created, false, incarnation);
    String id = workspace + "/" + name;
    requests.put(
        id,
        new LeaseRequest(
            new LeaseKey("root:a", "", name),
            holder,
            Wish.ANY,
            "",
            age(),
            ShownGrant.NOTHING,
            false));
    return valueOf(id);
  }

  LeaseRequest request(String name, Wish wish, String shown) {
    String[] parts = name.split("/");
    Holder holder = new Holder(parts[0], parts[1], "uid" + ++created, true);
    return new LeaseRequest(
        new LeaseKey("root:" + parts[0], "", parts[1]),
        holder,
        wish,
        "",
        age(),
        ShownGrant.of(shown),
        false);
  }

  void edit(String name, Wish wish) {
    requests.compute(name, (same, old) -> changed(old, wish, old.shown()));
  }

  /** Reconciles a lease, and returns the value that it is granted or else its reason. */
  String valueOf(String name) {
    LeaseRequest request = requests.get(name);
    for (int runs = 0; runs < 3; runs++) {
      replica.decide(request);
      replica.quiesce();
    }
    LeaseDecision answer = replica.decide(request);
    LeaseRecord grant =
        answer instanceof LeaseDecision.Granted granted
            ? granted.grant()
            : ((LeaseDecision.Refused) answer).kept();
    if (grant != null) {
      ShownGrant shown = ShownGrant.of(grant);
      requests.put(name, changed(request, request.wish(), shown));
    }
    return answer instanceof LeaseDecision.Refused refused
        ? refused.refusal().reason().toString()
        : grant.value().toString();
  }

  /** The last refusal that a lease was given, asked or not. */
  String messageOf(String name) {
    return ((LeaseDecision.Refused) replica.answers.get(requests.get(name).holderId()))
        .refusal()
        .message();
  }

  void delete(String name) {
    replica.allocator.release(requests.remove(name).holderId(), replica.now);
    replica.quiesce();
  }

  void pass(Duration time) {
    replica.now = replica.now.plus(time);
    replica.allocator.tick(replica.now);
    replica.quiesce();
  }

  static String subnet(int n) {
    return "10.100." + n + ".0/24";
  }

  static Block block(String cidr) {
    return Block.read(LeaseKind.SUBNET, cidr).orElseThrow();
  }

  private String age() {
    return START.plusSeconds(created).toString();
  }

  private static LeaseRequest changed(LeaseRequest old, Wish wish, ShownGrant shown) {
    return new LeaseRequest(old.key(), old.holder(), wish, "", old.created(), shown, false);
  }
}
