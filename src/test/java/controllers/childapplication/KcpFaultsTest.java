package controllers.childapplication;

import static controllers.childapplication.Shop.part;

import api.Component.Relay;
import api.Exported;
import org.junit.jupiter.api.Test;
import standin.StandIn;
import support.KcpWorld;
import support.OnEachKcp;

/** What needs faults in kcp's stand-in, or workspaces that bind late. */
class KcpFaultsTest {
  @Test
  void theEntryStandsInWhileAKindIsForbidden() throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      Shop shop = Shop.complete(world, "acme");
      Runnable allow = StandIn.get().fail(call -> call.contains("/relays"), 403, false, 0);
      world.start(Shop.CONFIG);
      shop.expectUnknown("WaitingForComponents");

      shop.setEntry("components: [{kind: Relay, name: r, ready: true}]");
      shop.expectShowing("Ready", part("Relay", "r", true));
      allow.run();
      shop.expectShowing("Ready", part("Pds", "p", true));
    }
  }

  @OnEachKcp
  void aWorkspaceHasNoComponentsUntilItBindsTheirKinds(KcpWorld world) {
    Shop shop = Shop.alone(world, "acme");
    world.unboundWorkspace(shop.components());
    world.start(Shop.CONFIG);
    shop.expectShowing("Ready");

    world.bind(shop.components(), Exported.APPLICATIONS, "late");
    shop.createComponent(Relay.class, "r", "phase: Failed");

    shop.expectShowing("ComponentFailed", part("Relay", "r", false));
  }
}
