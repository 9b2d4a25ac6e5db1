package host.process;

import api.HostProcess;
import bus.transport.Bus;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * The way to the {@link SupervisorVerticle}. The HostProcess controller says which objects exist.
 * Another controller runs a process of its own making by giving a permit and then writing the
 * HostProcess of that name; the process runs while both exist.
 *
 * <p>Call from any thread. Nothing is sent until the {@code Uni} is subscribed to; it then answers
 * on the subscriber's Vert.x context.
 */
public final class Supervisor {
  static final String COMMANDS = "supervisor.commands";
  static final String CHANGES = "supervisor.changes";

  /** A call that is made on the supervisor's thread. It captures only immutable values. */
  interface Command<R> {
    R callOn(SupervisorVerticle supervisor) throws IOException;
  }

  private final Bus bus;

  public Supervisor(Bus bus) {
    this.bus = bus;
  }

  /**
   * One object as its controller sees it.
   *
   * @param incarnation that of its workspace, if it is known
   * @param older the workspace's older objects that a rule allows, which are admitted first
   */
  public record Sighting(
      ProcessObject object,
      Workspace workspace,
      @Nullable String incarnation,
      HostProcess.@Nullable Spec spec,
      List<ProcessObject> older) {}

  /** Says that an object exists. The supervisor decides what runs. */
  public Uni<ProcessState> run(Sighting sighting) {
    return send(supervisor -> supervisor.run(sighting));
  }

  /** Begins to stop an object's process; its directory is removed once that has ended. */
  public Uni<ProcessState> remove(String uid) {
    return send(supervisor -> supervisor.remove(uid));
  }

  /** The objects that have a record. */
  public Uni<List<ProcessObject>> objects() {
    return send(SupervisorVerticle::objects);
  }

  /**
   * Gives or replaces a permit, durably; giving the same again writes nothing. A new {@code
   * restartKey} or owner restarts the process.
   */
  public Uni<ProcessState> give(ProcessPermit permit) {
    return send(supervisor -> supervisor.give(permit));
  }

  /** Withdraws a permit, if there is one, and begins to stop its process. */
  public Uni<ProcessState> withdraw(ProcessName process) {
    return send(supervisor -> supervisor.withdraw(process));
  }

  /**
   * Withdraws a permit and completes once its process has ended. Giving the permit again starts a
   * new one at once, whatever the restart policy.
   */
  public Uni<Void> stop(ProcessName process) {
    // Changes are subscribed to before the first read, so the end cannot fall between the two.
    Multi<ProcessState> states =
        Multi.createBy()
            .merging()
            .streams(changes().filter(process::equals), Multi.createFrom().item(process))
            .onItem()
            .transformToUniAndConcatenate(this::state);
    return withdraw(process)
        .chain(() -> states.filter(state -> !state.alive()).toUni())
        .replaceWithVoid();
  }

  /**
   * The state of the permitted process of this name, even one that is stopping after a withdrawal.
   * It is Pending until there is one, and never describes a process that a tenant wrote.
   */
  public Uni<ProcessState> state(ProcessName process) {
    return send(supervisor -> supervisor.permittedState(process));
  }

  /** Sends SIGHUP to the permitted process of this name, if it is alive. */
  public Uni<ProcessState> hangUp(ProcessName process) {
    return send(supervisor -> supervisor.hangUp(process));
  }

  public Uni<Optional<ProcessPermit>> permit(ProcessName process) {
    return send(supervisor -> supervisor.permit(process));
  }

  public Uni<List<ProcessPermit>> permits() {
    return send(SupervisorVerticle::permits);
  }

  /** The name of each process whose state or permit changes from now on. */
  public Multi<ProcessName> changes() {
    return bus.messages(CHANGES, ProcessName.class);
  }

  @SuppressWarnings("unchecked") // The reply is the very object that the command returned.
  private <R> Uni<R> send(Command<R> command) {
    return (Uni<R>) bus.request(COMMANDS, command, Object.class);
  }
}
