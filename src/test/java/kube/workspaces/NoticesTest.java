package kube.workspaces;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;

@ExtendWith(TenureExtension.class)
class NoticesTest {
  private static final long MINUTE = Duration.ofMinutes(1).toNanos();

  private final NoticeLimits limits = new NoticeLimits();

  @Test
  void aRefusalBecomesAnEventAndAGrantDoesNot(World world) {
    world.start("controllers: [subnetlease]");
    world.create("acme", SubnetLease.class, "granted", "");
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "granted").status().prefix())
                .isNotNull());
    SubnetLease refused = world.create("acme", SubnetLease.class, "refused", "spec: {pool: none}");

    String events = world.collection("acme", Kind.generic("", "v1", "Event", "events", true));
    eventually(
        () -> {
          JsonNode items = world.admin().send(HttpMethod.GET, events, null).path("items");
          assertThat(items).hasSize(1);
          assertThat(items.at("/0/involvedObject/uid").asString())
              .isEqualTo(refused.metadata().getUid());
          assertThat(items.at("/0/type").asString()).isEqualTo("Warning");
          assertThat(items.at("/0/message").asString())
              .isEqualTo("spec.pool names no pool that is open to this workspace");
        });
  }

  @Test
  void oneSubjectIsToldOnceInTenMinutes() {
    assertThat(
            Stream.of(0, 1, 9, 10, 11)
                .filter(minute -> limits.admit("w", "s", minute * MINUTE))
                .toList())
        .containsExactly(0, 10);
  }

  @Test
  void aLoudWorkspaceLeavesRoomForOthers() {
    assertThat(IntStream.range(0, 5000).filter(i -> limits.admit("loud", "s" + i, 0)).count())
        .isEqualTo(NoticeLimits.PER_WORKSPACE_A_MINUTE);
    assertThat(IntStream.range(0, 5000).filter(i -> limits.admit("w" + i, "t" + i, 0)).count())
        .isEqualTo(NoticeLimits.PER_SECOND - NoticeLimits.PER_WORKSPACE_A_MINUTE);
    assertThat(limits.admit("loud", "later", MINUTE)).isTrue();
  }

  @Test
  void aWorkspaceThatRefusesIsLeftAloneForAWhile() {
    limits.mute("w", 0);

    assertThat(limits.admit("w", "s", 9 * MINUTE)).isFalse();
    assertThat(limits.admit("w", "s", 10 * MINUTE)).isTrue();
  }
}
