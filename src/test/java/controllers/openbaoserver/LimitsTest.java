package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.HostProcess;
import api.OpenBaoServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import support.Lenient;
import support.Logs;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import util.PrivateFiles;
import verticles.Tenure;

/** Which servers get a process. None of these waits for one to be Ready. */
@ExtendWith(TenureExtension.class)
class LimitsTest {
  @Test
  void aRefusedServerGetsNoChildNoPortAndNoDirectory(KubernetesWorld world) {
    Lenient.schema(world, "acme", OpenBaoServer.class);
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start(bao.config("{workspaces: ['$root:acme']}"));
    world.create("other", OpenBaoServer.class, "main", "");
    world.create("acme", OpenBaoServer.class, "a", "spec: {exec: /bin/false}");
    world.create("acme", OpenBaoServer.class, "b", "spec: {plugins: [{name: p}]}");
    world.create("acme", OpenBaoServer.class, "c.d", "");

    bao.failed("other", "main", "NotAllowed");
    bao.failed("acme", "a", "NotAllowed: spec.exec");
    bao.failed("acme", "b", "Unsupported: spec.plugins");
    bao.failed("acme", "c.d", "InvalidSpec: metadata.name");

    assertThat(world.find("acme", HostProcess.class, "bao-a")).isEmpty();
    assertThat(tenure.leases().list(LeaseKind.PORT).await().indefinitely()).isEmpty();
    assertThat(world.directory().resolve("state/openbaoservers")).doesNotExist();
  }

  @Test
  void withNoExecutableAndNoSupervisorEveryServerIsRefusedQuietly(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start("controllers: [openbaoserver]\nopenbao: {syncInterval: 10ms}");
    Logs logs = world.closing(new Logs());
    world.create("acme", OpenBaoServer.class, "main", "");

    bao.failed("acme", "main", "NotAllowed");
    world.delete("acme", OpenBaoServer.class, "main");
    world.create("acme", OpenBaoServer.class, "next", "");
    bao.failed("acme", "next", "NotAllowed");
    world.stop(tenure);
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void aStrangersHostProcessIsLeftAloneAndGetsNoProcess(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.start(bao.config(""));
    HostProcess theirs =
        world.create("acme", HostProcess.class, "bao-main", "spec: {exec: /bin/false}");
    eventually(
        () ->
            assertThat(world.get("acme", HostProcess.class, "bao-main").status().phase())
                .isEqualTo("Failed"));
    world.create("acme", OpenBaoServer.class, "main", "");

    bao.failed("acme", "main", "ChildConflict");
    assertThat(bao.processes()).isEmpty();
    world.delete("acme", OpenBaoServer.class, "main");
    world.create("acme", OpenBaoServer.class, "main", "");
    bao.failed("acme", "main", "ChildConflict");

    HostProcess after = world.get("acme", HostProcess.class, "bao-main");
    assertThat(List.of(after.uid(), after.spec())).isEqualTo(List.of(theirs.uid(), theirs.spec()));
  }

  @Test
  void aServerThatEndsIsReportedAndItsPlaceGoesToTheNextOnlyOnceItIsDeleted(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.start(bao.config("{executable: /bin/false, maxServers: 1}"));
    world.create("acme", OpenBaoServer.class, "z", "spec: {restartPolicy: Never}");
    bao.failed("acme", "z", "ProcessFailed");
    world.create("acme", OpenBaoServer.class, "a", "spec: {restartPolicy: Never}");
    bao.failed("acme", "a", "NotAllowed: a workspace has at most 1");

    world.delete("acme", OpenBaoServer.class, "z");

    bao.failed("acme", "a", "ProcessFailed");
  }

  @ParameterizedTest
  @CsvSource({
    "maxServersPerTenant, servers in all its workspaces",
    "maxServersPerHost, the host has all"
  })
  void serversInManyWorkspacesShareACap(String cap, String refusal, KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    List<String> workspaces = List.of("a", "b", "c", "d", "e");
    workspaces.forEach(
        each -> world.create(each, OpenBaoServer.class, "main", "spec: {restartPolicy: Never}"));
    world.start(bao.config("{executable: /bin/false, %s: 2}".formatted(cap)));
    assertThat(workspaces.stream().map(each -> bao.failed(each, "main", "").message()))
        .filteredOn(message -> message.startsWith("NotAllowed"))
        .hasSize(3)
        .allMatch(message -> message.contains(refusal));
  }

  @Test
  void pastTheCapOnDirectoriesOnlyAnEarlierNameIsServed(KubernetesWorld world) throws IOException {
    BaoWorld bao = new BaoWorld(world);
    for (int n = 0; n < 8; n++) {
      PrivateFiles.directory(bao.home("acme").resolve("old" + n));
    }
    world.start(bao.config("{executable: /bin/false, maxServers: 1}"));
    world.create("acme", OpenBaoServer.class, "fresh", "");
    bao.failed("acme", "fresh", "NotAllowed: a workspace keeps at most 8");
    assertThat(bao.home("acme").resolve("fresh")).doesNotExist();

    world.delete("acme", OpenBaoServer.class, "fresh");
    world.create("acme", OpenBaoServer.class, "old0", "spec: {restartPolicy: Never}");
    bao.failed("acme", "old0", "ProcessFailed");
  }

  @Test
  void aDeletedServerIsStoppedAndItsPortsAreFreedEvenWithoutItsJournal(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Tenure first = startServers(world, bao, "lost", "damaged");
    first.leases().port(world.path("acme"), "", "bao-own-api").await().indefinitely();
    first.leases().port(world.path("acme"), "web", "bao-web-api").await().indefinitely();
    world.stop(first);
    Files.delete(bao.home("acme").resolve("lost/state.json"));
    Files.writeString(bao.home("other").resolve("damaged/state.json"), "{");
    world.delete("acme", OpenBaoServer.class, "lost");

    Tenure second = world.start(bao.config(""));
    bao.failed("other", "damaged", "IOError");
    eventually(
        () ->
            assertThat(purposes(second))
                .containsOnly(
                    "bao-damaged-api", "bao-damaged-cluster", "bao-own-api", "bao-web-api"));
    eventually(() -> assertThat(bao.processes()).hasSize(1));
    world.delete("other", OpenBaoServer.class, "damaged");

    eventually(() -> assertThat(purposes(second)).containsOnly("bao-own-api", "bao-web-api"));
    eventually(() -> assertThat(bao.processes()).isEmpty());
  }

  @Test
  void aServerThatIsShutOutLosesItsRightToRunEvenWithoutItsJournal(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    world.stop(startServers(world, bao, "stays", "goes"));
    Files.delete(bao.home("acme").resolve("stays/state.json"));
    Files.delete(bao.home("other").resolve("goes/state.json"));

    Tenure second = world.start(bao.config("{workspaces: ['$root:acme']}"));

    eventually(
        () -> assertThat(purposes(second)).containsOnly("bao-stays-api", "bao-stays-cluster"));
    eventually(() -> assertThat(bao.processes()).hasSize(1));
    assertThat(PrivateFiles.list(world.directory().resolve("state/hostprocess-grants"))).hasSize(1);
  }

  @Test
  void serversThatWereDeletedOrShutOutMeanwhileAreStoppedByTheNextOperator(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.stop(startServers(world, bao, "main", "main"));
    world.delete("acme", OpenBaoServer.class, "main");

    Tenure second = world.start(bao.config("{workspaces: ['$root:acme']}"));

    eventually(
        () -> assertThat(second.leases().list(LeaseKind.PORT).await().indefinitely()).isEmpty());
    assertThat(bao.processes()).isEmpty();
    bao.failed("other", "main", "NotAllowed");
    eventually(() -> assertThat(world.find("other", HostProcess.class, "bao-main")).isEmpty());
  }

  /** Runs a server of each name, in {@code acme} and in {@code other}. */
  private static Tenure startServers(World world, BaoWorld bao, String inAcme, String inOther) {
    Tenure tenure = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, inAcme, "");
    world.create("other", OpenBaoServer.class, inOther, "");
    eventually(() -> assertThat(bao.processes()).hasSize(2));
    return tenure;
  }

  private static List<String> purposes(Tenure tenure) {
    return tenure.leases().list(LeaseKind.PORT).await().indefinitely().stream()
        .map(grant -> grant.key().purpose())
        .toList();
  }
}
