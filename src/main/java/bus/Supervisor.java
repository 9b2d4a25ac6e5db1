package bus;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;

/**
 * Lets a controller run a process of its own making. It gives a grant, then writes the HostProcess
 * of that name; the process runs while both exist.
 *
 * <p>Call from any thread. Nothing is sent until the {@code Uni} is subscribed to; it then answers
 * on the subscriber's Vert.x context.
 */
public final class Supervisor {
  /** The topic of {@link Command}s. */
  public static final String COMMANDS = "supervisor.commands";

  /** The topic on which a {@link ProcessName} is published when its state or grant changed. */
  public static final String CHANGES = "supervisor.changes";

  /**
   * What the supervisor is asked. All but {@link ListGrants} answer with a {@link ProcessState}.
   */
  public sealed interface Command {}

  /** See {@link Supervisor#give}. */
  public record Give(ProcessGrant grant) implements Command {}

  /** See {@link Supervisor#withdraw}. */
  public record Withdraw(ProcessName process) implements Command {}

  /** See {@link Supervisor#state}. */
  public record Read(ProcessName process) implements Command {}

  /** Is answered with {@link Grants}. */
  public record ListGrants() implements Command {}

  /** The answer to {@link ListGrants}. */
  public record Grants(List<ProcessGrant> all) {}

  private final Bus bus;

  public Supervisor(Bus bus) {
    this.bus = bus;
  }

  /**
   * Gives or replaces a grant, durably; giving the same again writes nothing. A new {@code
   * restartKey} or owner restarts the process.
   */
  public Uni<ProcessState> give(ProcessGrant grant) {
    return send(new Give(grant));
  }

  /**
   * Withdraws a grant, if there is one, and begins to stop its process. The answer may still be
   * {@link ProcessState#alive alive}; {@link #changes} tells of the end.
   */
  public Uni<ProcessState> withdraw(ProcessName process) {
    return send(new Withdraw(process));
  }

  /**
   * Withdraws a grant and completes once its process has ended. Giving the grant again starts a new
   * one at once, whatever the restart policy.
   */
  public Uni<Void> stop(ProcessName process) {
    // Changes are subscribed to before the first read, so the end cannot fall between the two.
    Multi<ProcessName> occasions =
        Multi.createBy()
            .merging()
            .streams(changes().filter(process::equals), Multi.createFrom().item(process));
    return withdraw(process)
        .chain(
            () ->
                occasions
                    .onItem()
                    .transformToUniAndConcatenate(this::state)
                    .filter(state -> !state.alive())
                    .toUni())
        .replaceWithVoid();
  }

  /**
   * The state of the granted process of this name, even one that is stopping after a withdrawal. It
   * is Pending until there is one, and never describes a process that a tenant wrote.
   */
  public Uni<ProcessState> state(ProcessName process) {
    return send(new Read(process));
  }

  /** Every grant in the state directory, for a sweep of those whose owner is gone. */
  public Uni<List<ProcessGrant>> grants() {
    return bus.request(COMMANDS, new ListGrants(), Grants.class).map(Grants::all);
  }

  /** The name of each process, granted or not, whose state or grant changes from now on. */
  public Multi<ProcessName> changes() {
    return bus.messages(CHANGES, ProcessName.class);
  }

  private Uni<ProcessState> send(Command command) {
    return bus.request(COMMANDS, command, ProcessState.class);
  }
}
