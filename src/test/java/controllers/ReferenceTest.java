package controllers;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import api.PortLease;
import api.SubnetLease;
import controllers.openbaoserver.BaoWorld;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import settings.Settings;
import support.Lenient;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import util.Json;
import verticles.Tenure;

/** Objects as the reference operator writes them, which Tenure opens and does no harm to. */
@ExtendWith(TenureExtension.class)
class ReferenceTest {
  @Test
  void aRefusedServersProcessStaysIfAnotherOperatorMadeIt(KubernetesWorld world) {
    Lenient.schema(world, "acme", OpenBaoServer.class);
    OpenBaoServer server =
        world.create(
            "acme",
            OpenBaoServer.class,
            "vault",
            """
            spec:
              asset: {name: bao, sha256: ''}
              plugins:
                - {name: p, type: auth, asset: {name: p, sha256: ''}, mountPath: p,
                   atproto: {config: {scope: s}, roles: [{name: r}]}}
            """);
    HostProcess theirs =
        world.create(
            "acme",
            HostProcess.class,
            "bao-vault",
            """
            metadata:
              labels: {socialweb.computer/openbaoserver: vault}
              ownerReferences:
                - {apiVersion: socialweb.computer/v1alpha1, kind: OpenBaoServer, name: vault,
                   uid: %s, controller: true}
            spec: {exec: /bin/false, privateHostname: vault}
            """
                .formatted(server.uid()));
    world.patchStatus("acme", OpenBaoServer.class, "vault", "sync: {declared: 2 mounts}");
    world.patchStatus("acme", HostProcess.class, "bao-vault", "lastResult: {signal: TERM}");
    BaoWorld bao = new BaoWorld(world);

    world.start(bao.config(""));
    bao.failed("acme", "vault", "Unsupported: spec.plugins");
    assertThat(server.spec().plugins().get(0).atproto().at("/config/scope").asString())
        .isEqualTo("s");
    world.patch("acme", OpenBaoServer.class, "vault", "spec: {plugins: null}");
    bao.failed("acme", "vault", "ChildConflict");

    HostProcess after = world.get("acme", HostProcess.class, "bao-vault");
    assertThat(List.of(after.uid(), after.spec())).isEqualTo(List.of(theirs.uid(), theirs.spec()));
  }

  @Test
  void statusesOfTheFirstReleaseStillOpen() {
    assertThat(
            Json.MAPPER
                .readValue("{\"declared\": {\"kv\": 1}}", OpenBaoStatus.SyncState.class)
                .declared())
        .contains("kv");
    assertThat(Json.MAPPER.readValue("{\"signal\": 15}", HostProcess.Result.class).signal())
        .isEqualTo("15");
  }

  @Test
  void aControllerIgnoresWhatIsOutsideItsOwnScope(KubernetesWorld world) {
    String config =
        """
        controllers: [subnetlease, portlease]
        scopes: {portlease: ['$root:acme']}
        """;
    assertThat(Settings.parse(world.settings(config).toYaml())).isEqualTo(world.settings(config));
    world.create("other", PortLease.class, "p", "");
    Tenure tenure = world.start(config);
    world.create("other", SubnetLease.class, "s", "");
    world.create("acme", PortLease.class, "p", "");

    eventually(
        () -> {
          assertThat(world.get("acme", PortLease.class, "p").status().port()).isNotNull();
          assertThat(world.get("other", SubnetLease.class, "s").status().prefix()).isNotNull();
        });
    assertThat(world.get("other", PortLease.class, "p").status()).isNull();
    assertThat(tenure.leases().list(LeaseKind.PORT).await().indefinitely()).hasSize(1);
  }
}
