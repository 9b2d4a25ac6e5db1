package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;

import api.OpenBaoServer;
import host.process.ProcessState;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Key;
import openbao.client.BaoClient;
import openbao.sync.Unsealer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecisionsTest {
  /** The facts that hold are named; all others are false. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Failed   | STORED       | raft bootstrapped                                    | REPORT_ENDED_PROCESS
          Stopped  | STORED       | raft bootstrapped                                    | REPORT_ENDED_PROCESS
          Lost     | NONE         | raft                                                 | REPORT_ENDED_PROCESS
          Pending  | NONE         | raft                                                 | WAIT_FOR_PROCESS
          Running  | STORED       | raft bootstrapped initialized active                 | WAIT_FOR_PROCESS
          Running  | NONE         | current raft sealed                                  | INIT
          Running  | INIT_PENDING | current raft sealed                                  | INIT
          Running  | NONE         | current raft sealed bootstrapped                     | UNDO_BOOTSTRAP
          Running  | STORED       | current raft sealed bootstrapped active              | UNDO_BOOTSTRAP
          Running  | STORED       | current raft sealed                                  | HALT
          Running  | STORED       | current sealed                                       | HALT
          Running  | IN_MEMORY    | current raft sealed initialized                      | STORE_KEYS
          Running  | IN_MEMORY    | current raft sealed                                  | STORE_KEYS
          Running  | INIT_PENDING | current raft sealed initialized                      | SET_STORAGE_ASIDE
          Running  | INIT_PENDING | current sealed initialized                           | REPORT_LOST_KEYS
          Running  | NONE         | current raft sealed initialized                      | REPORT_LOST_KEYS
          Running  | NONE         | current raft initialized bootstrapped                | REPORT_LOST_KEYS
          Running  | STORED       | current raft sealed initialized                      | UNSEAL
          Running  | STORED       | current raft sealed initialized bootstrapped active  | UNSEAL
          Running  | STORED       | current raft initialized active                      | ACTIVATE
          Running  | STORED       | current raft initialized bootstrapped                | ACTIVATE
          Running  | STORED       | current raft initialized bootstrapped active         | SYNC
          Running  | NONE         | current raft initialized bootstrapped active         | SYNC
          """)
  void theNextStep(String phase, Unsealer.KeyState keys, String facts, ServerStep step) {
    ServerObservation seen =
        new ServerObservation(
            ProcessState.of(phase, ""),
            facts.contains("current"),
            new BaoClient.SealStatus(
                facts.contains("initialized"), facts.contains("sealed"), "", false, false),
            keys,
            facts.contains("raft"),
            facts.contains("bootstrapped"),
            facts.contains("active"));

    assertThat(ServerStep.next(seen)).isEqualTo(step);
  }

  /** The objects a to d are oldest first, and a is being deleted. */
  @ParameterizedTest
  @CsvSource({"2,'',bc", "2,d,bd", "2,da,ad", "1,dc,d", "4,'',bcd"})
  void whoHasRoom(int places, String inService, String admitted) {
    List<OpenBaoServer> objects = Stream.of("d", "c", "b", "a").map(DecisionsTest::server).toList();
    List<String> serving = inService.chars().mapToObj(Character::toString).toList();

    assertThat(
            Stream.of("a", "b", "c", "d")
                .filter(name -> ServerAdmission.hasRoom(name, places, serving, () -> objects))
                .collect(Collectors.joining()))
        .isEqualTo(admitted);
  }

  @Test
  void aRolloutStopsAtServersThatDoNotComeBackUntilItsProfileHasWorked() {
    Rollout rollout = new Rollout(2);
    Instant start = Instant.EPOCH;
    Instant later = start.plus(Duration.ofHours(1));
    BiPredicate<String, Instant> enters =
        (name, now) -> rollout.enter(Key.of("w", name), "new", now);
    assertThat(Stream.of("a", "b", "c", "a").map(name -> enters.test(name, start)))
        .containsExactly(true, true, false, true);
    assertThat(enters.test("c", later)).isFalse();
    rollout.ready(Key.of("w", "a"), "new");
    assertThat(Stream.of("c", "d", "e").map(name -> enters.test(name, later)))
        .containsExactly(true, true, false);
  }

  private static OpenBaoServer server(String name) {
    ObjectMeta metadata =
        new ObjectMetaBuilder()
            .withName(name)
            .withCreationTimestamp(name)
            .withDeletionTimestamp(name.equals("a") ? "now" : null)
            .build();
    return new OpenBaoServer(metadata, null, null);
  }
}
