package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import support.ApiProxy.Seen;
import support.Logs;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import util.Json;

@ExtendWith(TenureExtension.class)
class ConnectionFaultsTest {
  private static final String CONFIG = "controllers: [subnetlease]\ntimeouts: {watch: 1s}";

  @Test
  void aSilentWatchIsEndedAndOpenedAgain(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Runnable heal =
        proxy.when(
            seen -> seen.isWatch() && seen.has("/subnetleases"),
            passage -> passage.forward(step -> {}));
    world.start(world.tenure(CONFIG).kubeconfig(proxy.kubeconfig("operator")));
    eventually(() -> assertThat(proxy.openWatches("/subnetleases")).isPositive());
    heal.run();

    world.create("acme", SubnetLease.class, "a", "");

    assertThat(Fleet.awaitGrant(world, "acme", "a")).isEqualTo("10.100.0.0/24");
  }

  @Test
  void aReplacedTokenFileIsUsedWithoutARestart(KubernetesWorld world) throws IOException {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Logs logs = world.closing(new Logs());
    String old = world.plane().token("admin");
    String fresh = world.plane().token("operator");
    Path token = Files.writeString(world.directory().resolve("token"), old);
    var kubeconfig = world.yaml(Files.readString(proxy.kubeconfig("admin")));
    kubeconfig.withObject("/users/0/user").removeAll().put("tokenFile", token.toString());
    Path file = Files.write(world.directory().resolve("kubeconfig"), Json.bytes(kubeconfig));
    world.start(world.tenure(CONFIG).kubeconfig(file));

    Files.writeString(token, fresh);
    proxy.when(seen -> seen.authorization().endsWith(old), passage -> passage.answer(401, ""));
    proxy.cutWatches("");
    world.create("acme", SubnetLease.class, "a", "");

    Fleet.awaitGrant(world, "acme", "a");
    eventually(
        () ->
            assertThat(proxy.seen(seen -> seen.authorization().endsWith(fresh)))
                .anyMatch(Seen::isWatch)
                .anyMatch(Seen::isWrite));
    assertThat(logs.all()).noneMatch(line -> line.contains(old) || line.contains(fresh));
  }
}
