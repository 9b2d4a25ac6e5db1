package host.process;

import api.HostProcess;
import bus.Bus;
import bus.ProcessName;
import bus.ProcessState;
import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/** The HostProcess controller's client of the supervisor. Others use {@link bus.Supervisor}. */
public final class Orders {
  static final String TOPIC = "supervisor.orders";

  /**
   * A HostProcess object. They sort oldest first.
   *
   * @param created its creationTimestamp, which sorts as text
   */
  public record Subject(String uid, ProcessName process, String created)
      implements Comparable<Subject> {
    private static final Comparator<Subject> ORDER =
        Comparator.comparing(Subject::created)
            .thenComparing(each -> each.process.name())
            .thenComparing(Subject::uid);

    public static Subject of(HostProcess object, Workspace workspace) {
      return new Subject(
          object.uid(),
          new ProcessName(workspace.id(), object.name()),
          object.metadata().getCreationTimestamp());
    }

    @Override
    public int compareTo(Subject other) {
      return ORDER.compare(this, other);
    }
  }

  sealed interface Order {}

  record Run(
      Subject subject, Workspace workspace, HostProcess.@Nullable Spec spec, List<Subject> older)
      implements Order {}

  record Remove(String uid) implements Order {}

  record ListUids() implements Order {}

  record Uids(Set<String> all) {}

  private final Bus bus;

  public Orders(Bus bus) {
    this.bus = bus;
  }

  /**
   * Says that an object exists with this spec. The supervisor decides what runs.
   *
   * @param older the workspace's older objects that a rule allows, which are admitted first
   */
  public Uni<ProcessState> run(
      Subject subject, Workspace workspace, HostProcess.@Nullable Spec spec, List<Subject> older) {
    return bus.request(TOPIC, new Run(subject, workspace, spec, older), ProcessState.class);
  }

  /** Begins to stop an object's process; its directory is removed once that has ended. */
  public Uni<ProcessState> remove(String uid) {
    return bus.request(TOPIC, new Remove(uid), ProcessState.class);
  }

  /** The uids of the objects that have a record. */
  public Uni<Set<String>> uids() {
    return bus.request(TOPIC, new ListUids(), Uids.class).map(Uids::all);
  }
}
