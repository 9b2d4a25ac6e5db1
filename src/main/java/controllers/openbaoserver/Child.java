package controllers.openbaoserver;

import api.HostProcess;
import api.OpenBaoServer;
import api.Resource;
import host.StatusException;
import host.process.ProcessPermit;
import host.process.ProcessState;
import host.process.Supervisor;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import kube.Key;
import kube.Kind;
import openbao.Launch;
import org.jspecify.annotations.Nullable;
import runtime.Request;

/** A server's HostProcess. What runs is the supervisor's grant; the object only shows it. */
final class Child {
  private static final String LABEL = Resource.GROUP + "/openbaoserver";

  private Child() {}

  /** The server whose child would have this name, if any. */
  static List<Key> serverOf(String workspace, String child) {
    String prefix = Launch.childName("");
    return child.startsWith(prefix)
        ? List.of(Key.of(workspace, child.substring(prefix.length())))
        : List.of();
  }

  /** Deletes the child of the request's server, known by its owner or by its recorded uid. */
  static Uni<Void> delete(Request request, @Nullable String uid) {
    return find(request)
        .filter(child -> child.uid().equals(uid) || isOfNamesake(child, request))
        .map(request::delete)
        .orElse(Uni.createFrom().voidItem());
  }

  /** Gives the grant and puts the child in place. It answers with the supervisor's own view. */
  static Uni<ProcessState> ensure(
      Supervisor supervisor,
      ManagedServer server,
      String uid,
      HostProcess.Spec spec,
      Request request) {
    Optional<HostProcess> present = find(request);
    Optional<String> owner = present.flatMap(Child::controller).map(OwnerReference::getUid);
    if (present.isPresent()) {
      HostProcess child = present.get();
      boolean ours = owner.equals(Optional.of(uid)) || child.uid().equals(server.journal.childUid);
      if (!ours && !isOfNamesake(child, request)) {
        // With a grant, the stranger would be given this server's process.
        return supervisor
            .withdraw(server.process())
            .onItem()
            .failWith(
                () ->
                    new StatusException(
                        StatusException.CHILD_CONFLICT,
                        "the HostProcess " + child.name() + " is not this server's"));
      } else if (!ours || child.deleting()) {
        return request
            .delete(child)
            .replaceWith(
                ProcessState.of(HostProcess.PENDING, "an earlier process is being removed"));
      }
    }
    Uni<ProcessState> given = supervisor.give(new ProcessPermit(server.process(), uid, spec));
    if (owner.isPresent() && !owner.get().equals(uid)) {
      // Another controller's object is not written to, and replacing it would restart the server.
      return given;
    }
    ObjectMeta metadata =
        new ObjectMetaBuilder()
            .withName(server.process().name())
            .addToLabels(LABEL, server.key.name())
            .build();
    return given
        .chain(() -> request.own(new HostProcess(metadata, spec, null)))
        .call(
            child -> {
              boolean known = child.uid().equals(server.journal.childUid);
              server.journal.childUid = child.uid();
              return known ? Uni.createFrom().voidItem() : server.files.save(server.journal);
            })
        .chain(() -> supervisor.state(server.process()));
  }

  private static Optional<HostProcess> find(Request request) {
    return request.cache().get(HostProcess.class, Launch.childName(request.key().name()));
  }

  private static boolean isOfNamesake(HostProcess child, Request request) {
    return controller(child)
        .filter(owner -> owner.getKind().equals(Kind.of(OpenBaoServer.class).name()))
        .filter(owner -> owner.getName().equals(request.key().name()))
        .isPresent();
  }

  private static Optional<OwnerReference> controller(HostProcess child) {
    return child.metadata().getOwnerReferences().stream()
        .filter(owner -> Boolean.TRUE.equals(owner.getController()))
        .findFirst();
  }
}
