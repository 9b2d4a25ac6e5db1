package controllers.childapplication;

import api.ChildApplication;
import api.Exported;
import controllers.Wiring;
import io.smallrye.mutiny.Uni;
import java.util.List;
import kube.workspaces.Provider;
import runtime.ControllerBuilder;
import runtime.Outcome;
import runtime.Request;
import settings.ChildApplicationSettings;

/** Reconciles ChildApplication objects: observe from caches, decide, write if changed. */
public final class ChildApplicationController {
  private ChildApplicationController() {}

  public static void install(Wiring wiring) {
    Provider provider = wiring.kube().provider();
    ChildApplicationSettings settings = wiring.settings().childApplication();
    Interests interests = new Interests();
    Tree tree = new Tree(interests);
    Caches caches = new Caches(settings, provider, tree, interests);
    ControllerBuilder<ChildApplication> builder =
        wiring.controller("childapplication", ChildApplication.class);
    caches.watches().forEach(builder::watches);
    builder
        .finalizer(ChildApplication.FINALIZER)
        .onAnyChange()
        .readsUnder(own -> List.of(settings.coreRootOf(own.path())))
        .onStart(loop -> tree.listed())
        .forward("watch of workspaces", provider.tree(), tree::apply)
        // On kcp a workspace's objects can be cached before its path is verified.
        .forward(
            "workspace path",
            provider.engagements(Exported.APPLICATIONS),
            workspace -> interests.in(workspace, Topic.Components::new))
        .forward(
            "workspace path",
            provider.engagements(Exported.POLICY),
            workspace -> interests.in(workspace, Topic.Components::new))
        .forward(
            "workspace path",
            provider.engagements(Exported.HOST_PROCESSES),
            workspace -> interests.in(workspace, Topic.Cores::new))
        .reconcile(
            (application, request) ->
                reconcile(application, caches.observe(application, request), provider, request));
  }

  private static Uni<Outcome> reconcile(
      ChildApplication application, Observation observation, Provider provider, Request request) {
    Decision decision = Decision.of(application, observation, request.now());
    if (observation instanceof Observation.Found found
        && found.child() == Observation.Child.MISSING
        && (!application.deleting() || found.isOrphaned())) {
      // A child that nobody has looked for is not missing. If it is there, the tree wakes the key.
      return provider
          .isUnseen(found.workspace())
          .chain(
              unseen ->
                  unseen
                      ? Uni.createFrom().<Outcome>item(Outcome.Waiting.FOR_EVENT)
                      : write(decision, request));
    }
    return write(decision, request);
  }

  private static Uni<Outcome> write(Decision decision, Request request) {
    Uni<Void> written = request.applyStatus(decision.status());
    return switch (decision.reason()) {
      case WORKSPACE_KEPT -> written.replaceWith(Outcome.Waiting.FOR_EVENT);
      // A status that cannot be written must not pin the finalizer.
      case DELETING -> written.onFailure().recoverWithNull().replaceWith(Outcome.DONE);
      default -> written.replaceWith(Outcome.DONE);
    };
  }
}
