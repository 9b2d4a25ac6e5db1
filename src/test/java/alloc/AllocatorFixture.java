package alloc;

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
  final Map<String, Ask> asks = new LinkedHashMap<>();
  HostUse hostUse = HostUse.NONE;
  Replica replica;
  boolean guarded = true;
  boolean complete = true;

  private int created;

  /** Starts afresh on the ledger with these keys of a pool, and takes a census and a sweep. */
  void start(String pool) {
    replica = replicaWith(pool, ledger.history.size());
    census();
  }

  Replica replicaWith(String pool, long seed) {
    Instant now = replica == null ? START : replica.now;
    return new Replica(
        ledger, LeaseKind.SUBNET, "subnets: {pools: [{" + pool + "}]}", hostUse, seed, now);
  }

  void census() {
    Set<String> uids = asks.values().stream().map(Ask::holderId).collect(Collectors.toSet());
    replica.allocator.settle(
        new Census(
            List.copyOf(asks.values()),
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
    Hearing hearing = replica.allocator.hearing();
    if (hearing != null) {
      Map<String, Shown> shown =
          asks.values().stream().collect(Collectors.toMap(Ask::holderId, Ask::shown));
      hearing.witnesses().forEach(witness -> hearing.heard(witness, shown.get(witness.uid())));
      replica.allocator.conclude(hearing, replica.now);
      replica.quiesce();
    }
  }

  String lease(String name) {
    return lease(name, Wish.ANY);
  }

  /** Creates a lease and returns its value or reason. */
  String lease(String name, Wish wish) {
    asks.put(name, ask(name, wish, ""));
    return valueOf(name);
  }

  /** Creates a lease in a workspace that only claims the path root:a. */
  String unverified(String workspace, String incarnation, String name) {
    Holder holder = new Holder(workspace, name, "uid" + ++created, false, incarnation);
    String id = workspace + "/" + name;
    asks.put(
        id,
        new Ask(
            new LeaseKey("root:a", "", name), holder, Wish.ANY, "", age(), Shown.NOTHING, false));
    return valueOf(id);
  }

  Ask ask(String name, Wish wish, String shown) {
    String[] parts = name.split("/");
    Holder holder = new Holder(parts[0], parts[1], "uid" + ++created, true);
    return new Ask(
        new LeaseKey("root:" + parts[0], "", parts[1]),
        holder,
        wish,
        "",
        age(),
        Shown.of(shown),
        false);
  }

  void edit(String name, Wish wish) {
    asks.compute(name, (same, old) -> changed(old, wish, old.shown()));
  }

  /** Reconciles a lease, and returns the value that it is granted or else its reason. */
  String valueOf(String name) {
    Ask ask = asks.get(name);
    for (int runs = 0; runs < 3; runs++) {
      replica.ask(ask);
      replica.quiesce();
    }
    Answer answer = replica.ask(ask);
    Entry grant =
        answer instanceof Answer.Granted granted
            ? granted.grant()
            : ((Answer.Refused) answer).kept();
    if (grant != null) {
      Shown shown =
          new Shown(grant.value().toString(), grant.pool(), grant.time().toString(), false);
      asks.put(name, changed(ask, ask.wish(), shown));
    }
    return answer instanceof Answer.Refused refused
        ? refused.refusal().reason().toString()
        : grant.value().toString();
  }

  /** The last refusal that a lease was given, asked or not. */
  String messageOf(String name) {
    return ((Answer.Refused) replica.answers.get(asks.get(name).holderId())).refusal().message();
  }

  void delete(String name) {
    replica.allocator.release(asks.remove(name).holderId(), replica.now);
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

  private static Ask changed(Ask old, Wish wish, Shown shown) {
    return new Ask(old.key(), old.holder(), wish, "", old.created(), shown, false);
  }
}
