package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.HostProcess;
import api.OpenBaoServer;
import api.Resource;
import host.StatusException;
import host.process.ProcessName;
import host.process.ProcessPermit;
import host.process.Supervisor;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import kube.Key;
import kube.Kind;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import org.jspecify.annotations.Nullable;
import runtime.Request;
import util.Unis;

/** A server's HostProcess. What runs is the supervisor's permit; the object only shows it. */
record ChildProcess(HostShare host, Key server) {
  static final String LABEL = Resource.GROUP + "/openbaoserver";

  /** The label that tells Tenure's children from those of another operator of the same kinds. */
  static final String MANAGED_BY = "app.kubernetes.io/managed-by";

  static final String TENURE = "tenure";

  /** The server whose child would have this name, if any. */
  static List<Key> serverOf(ProcessName child) {
    String prefix = ServerConfig.CHILD_PREFIX;
    return child.name().startsWith(prefix)
        ? List.of(Key.of(child.workspace(), child.name().substring(prefix.length())))
        : List.of();
  }

  ProcessName process() {
    return new ProcessName(server.workspace(), ServerConfig.CHILD_PREFIX + server.name());
  }

  /** Deletes the child, if Tenure made it: its recorded uid says so, or its label and owner. */
  Uni<Void> delete(@Nullable String uid, Request request) {
    return find(request)
        .filter(child -> child.uid().equals(uid) || isOfNamesake(child))
        .map(request::delete)
        .orElse(Unis.done());
  }

  /** Gives the permit and puts the child in place. */
  Uni<?> ensure(ServerFiles files, ServerConfig config, String incarnation, Request request) {
    HostProcess.Spec spec = config.process();
    Supervisor supervisor = host.supervisor;
    String uid = requireNonNull(files.journal().occupant()).uid();
    Optional<HostProcess> present = find(request);
    Optional<String> owner = present.flatMap(ChildProcess::controller).map(OwnerReference::getUid);
    if (present.isPresent()) {
      HostProcess child = present.get();
      boolean ours =
          child.uid().equals(files.journal().childUid())
              || (owner.equals(Optional.of(uid)) && (isOfNamesake(child) || runs(child, spec)));
      if (!ours && !isOfNamesake(child)) {
        // The permit goes by name, so it would give the stranger this server's process.
        String conflict = "the HostProcess " + child.name() + " is not this server's";
        return supervisor
            .withdraw(process())
            .onItem()
            .failWith(() -> new StatusException(StatusException.CHILD_CONFLICT, conflict));
      } else if (!ours || child.deleting()) {
        return request
            .delete(child)
            .onItem()
            .failWith(
                () -> new ServerDriver.NotYetException("an earlier process is being removed"));
      }
    }
    Uni<?> given =
        supervisor.give(new ProcessPermit(process(), uid, spec, incarnation, config.confinement()));
    if (owner.isPresent() && !owner.get().equals(uid)) {
      // Another controller's object is not written to, and replacing it would restart the server.
      return given;
    }
    // As an edit of the child that was read, this also removes what a tenant added to its spec.
    ObjectMeta metadata =
        present
            .map(child -> child.metadata().edit())
            .orElseGet(ObjectMetaBuilder::new)
            .withName(process().name())
            .addToLabels(LABEL, server.name())
            .addToLabels(MANAGED_BY, TENURE)
            .build();
    return given
        .chain(
            () -> Unis.when(present.isEmpty(), () -> host.pace(server.workspace(), request.now())))
        .chain(() -> request.adopt(new HostProcess(metadata, spec, null)))
        .chain(
            child ->
                Unis.when(
                    !child.uid().equals(files.journal().childUid()),
                    () -> files.update(journal -> journal.withChild(child.uid()))));
  }

  Optional<HostProcess> find(Request request) {
    return request.cache().get(HostProcess.class, process().name());
  }

  /** The arguments name a file in this Tenure's state directory, which no other operator runs. */
  private static boolean runs(HostProcess child, HostProcess.Spec spec) {
    return child.spec() != null && Objects.equals(child.spec().argv(), spec.argv());
  }

  /**
   * Whether Tenure made the child for a server of this name, this one or an earlier one. A backup
   * tool may have restored it without its owner.
   */
  private boolean isOfNamesake(HostProcess child) {
    Map<String, String> labels = child.metadata().getLabels();
    return TENURE.equals(labels.get(MANAGED_BY))
        && controller(child)
            .map(
                owner ->
                    owner.getKind().equals(Kind.of(OpenBaoServer.class).name())
                        && owner.getName().equals(server.name()))
            .orElse(server.name().equals(labels.get(LABEL)));
  }

  private static Optional<OwnerReference> controller(HostProcess child) {
    return child.metadata().getOwnerReferences().stream()
        .filter(owner -> Boolean.TRUE.equals(owner.getController()))
        .findFirst();
  }
}
