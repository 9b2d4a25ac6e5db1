package faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What the fault run does, and how often in relation to the rest. */
enum Fault {
  KILL(8),
  TERMINATE(4),
  PAUSE(12),
  RESTART_API_SERVER(2),
  RESTART_ETCD(3),
  COMPACT(15),
  CUT_WATCHES(40),
  SILENCE_WATCHES(20),
  EXPIRE_WATCH(40),
  DELAY_REQUEST(90),
  DELAY_REPLY(70),
  CUT_REQUEST(70),
  LOSE_REPLY(110),
  FAIL_THEN_LAND(70),
  ANSWER_401(40),
  ANSWER_409(50),
  ANSWER_429(40),
  ANSWER_500(50);

  private final int weight;

  Fault(int weight) {
    this.weight = weight;
  }

  /** Every kind once in a random order, and then at random by weight, without end. */
  static java.util.Iterator<Fault> sequence(java.util.Random random) {
    List<Fault> each = new ArrayList<>(List.of(values()));
    Collections.shuffle(each, random);
    List<Fault> deck =
        each.stream().flatMap(fault -> Collections.nCopies(fault.weight, fault).stream()).toList();
    return Stream.concat(
            each.stream(), Stream.generate(() -> deck.get(random.nextInt(deck.size()))))
        .iterator();
  }
}
