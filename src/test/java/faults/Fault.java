package faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the fault run does, and how often in relation to the rest. */
enum Fault {
  KILL(16),
  TERMINATE(8),
  PAUSE(24),
  /** Its ledger writes fail, then its Lease lapses, and its writes work again before it rejoins. */
  CUT_OFF(24),
  FAIL_LEDGER_WRITES(30),
  RESTART_API_SERVER(3),
  RESTART_ETCD(5),
  COMPACT(30),
  CUT_WATCHES(80),
  SILENCE_WATCHES(40),
  EXPIRE_WATCH(80),
  DELAY_REQUEST(180),
  DELAY_REPLY(140),
  CUT_REQUEST(140),
  LOSE_REPLY(220),
  FAIL_THEN_LAND(140),
  ANSWER_401(80),
  ANSWER_409(100),
  ANSWER_429(80),
  ANSWER_500(100),
  DELETE_PAGES(6),
  ROLL_BACK_PAGES(8),
  /** With no replica running, so that no memory helps. */
  RESTORE_OLDER_LEDGER(4),
  CHANGE_POOLS_AND_LOSE_LEDGER(4),
  /** The ledger first, and the leases after the cool-down, with new uids and no status. */
  RESTORE_LEASES(3),
  RESTORE_ETCD(4);

  private final int weight;

  Fault(int weight) {
    this.weight = weight;
  }

  /** Whether it loses something that the server had acknowledged. */
  boolean isLoss() {
    return compareTo(DELETE_PAGES) >= 0;
  }

  /** Each of some kinds once in a random order, and then at random by weight, without end. */
  static Iterator<Fault> sequence(Random random, Predicate<Fault> kinds) {
    List<Fault> each = new ArrayList<>(Stream.of(values()).filter(kinds).toList());
    Collections.shuffle(each, random);
    List<Fault> deck =
        each.stream().flatMap(fault -> Collections.nCopies(fault.weight, fault).stream()).toList();
    return Stream.concat(
            each.stream(), Stream.generate(() -> deck.get(random.nextInt(deck.size()))))
        .iterator();
  }
}
