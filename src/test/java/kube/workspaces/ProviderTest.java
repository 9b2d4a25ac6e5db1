package kube.workspaces;

import static org.assertj.core.api.Assertions.assertThat;

import api.PortLease;
import java.util.List;
import java.util.Map;
import kube.Workspace;
import runtime.Outcome;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** What a controller sees is the same on either provider. */
class ProviderTest {
  @OnEachProvider
  void aControllerRunsUnderEachWorkspacesVerifiedPath(World world) {
    Tenure tenure = world.tenure("controllers: []");
    tenure
        .controller("paths", PortLease.class)
        .finalizer("example.com/paths")
        .reconcile(
            (lease, request) ->
                request
                    .applyStatus(Map.of("pool", request.workspace().toString()))
                    .replaceWith(Outcome.DONE));
    world.create("acme", PortLease.class, "a", "");
    world.start(tenure);
    world.create("acme:shop", PortLease.class, "a", "");
    world.create("other", PortLease.class, "a", "");

    for (String name : List.of("acme", "acme:shop", "other")) {
      Workspace expected = new Workspace(world.workspace(name), world.path(name), true);
      World.eventually(
          () ->
              assertThat(world.get(name, PortLease.class, "a").status().pool())
                  .isEqualTo(expected.toString()));
    }
    world.deleteWorkspace("other");
    World.eventually(() -> assertThat(world.find("other", PortLease.class, "a")).isEmpty());
  }
}
