package cli;

import alloc.LeaseKey;
import alloc.pages.LeaseRecord;
import cli.leases.Import;
import cli.leases.ImportFile;
import cli.leases.Installation;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tenure import}. */
@Command(name = "import", description = "Take over existing allocations. It is safe to repeat.")
final class ImportCommand implements Callable<Integer> {
  @Mixin private InstallationOptions installation = new InstallationOptions();
  @Spec private CommandSpec command = CommandSpec.create();

  @Parameters(
      paramLabel = "FILE",
      description =
          "A CSV with the columns workspace, name and value, and perhaps pool, cluster, purpose and"
              + " parent; or the reference's networks.json or ports.json.")
  private Path file = Path.of("");

  @Option(
      names = "--dry-run",
      description = "Check every row, list what is to import, and change nothing.")
  private boolean dryRun;

  @Option(
      names = "--release",
      description = "Instead, free the host-side leases that the file names. No object is deleted.")
  private boolean release;

  @Option(
      names = "--trust",
      paramLabel = "PATH",
      split = ",",
      description =
          "A workspace whose leases get the reference's entries with keys that name no workspace."
              + " It may repeat.")
  private Set<String> trusted = new LinkedHashSet<>();

  @Override
  public Integer call() {
    ImportFile read = ImportFile.read(file);
    if (!read.ignored().isEmpty()) {
      tell("Ignoring the columns " + String.join(", ", read.ignored()) + ".");
    }
    try (Installation site = installation.open()) {
      Import job = new Import(site, read.rows(), trusted);
      int bad = report(job.faults());
      if (bad > 0) {
        tell("%d of %d rows are bad. Nothing was changed.".formatted(bad, read.rows().size()));
        return 1;
      }
      return release ? release(job) : apply(job);
    }
  }

  private int apply(Import job) {
    List<LeaseRecord> grants = job.due();
    int due = grants.size();
    if (dryRun && due > 0) {
      Terminal.table(
          command.commandLine().getOut(),
          List.of("VALUE", "POOL", "WORKSPACE", "LEASE", "CLUSTER", "PURPOSE"),
          grants.stream().map(ImportCommand::cells));
    }
    long hostSide = grants.stream().filter(grant -> grant.holder() == null).count();
    say(
        "%d to import, of which %d host-side; %d already there."
            .formatted(due, hostSide, job.done()));
    if (dryRun || due == 0) {
      say("Nothing was changed.");
      return 0;
    }
    job.apply(count -> tell(count + " of " + due));
    int failed = report(job.faults());
    say("Imported " + (due - failed) + (failed == 0 ? "." : "; " + failed + " failed."));
    return failed == 0 ? 0 : 1;
  }

  private static List<String> cells(LeaseRecord grant) {
    LeaseKey key = grant.key();
    String lease = grant.holder() == null ? "(host)" : grant.name();
    return List.of(
        grant.value().toString(),
        grant.pool(),
        key.workspace(),
        lease,
        key.cluster(),
        key.purpose());
  }

  private int release(Import job) {
    job.heldHostSide().forEach(grant -> say(grant.describe()));
    if (!dryRun) {
      job.releaseHostSide();
    }
    say(dryRun ? "Nothing was changed." : "Released " + job.heldHostSide().size() + ".");
    return 0;
  }

  private int report(List<String> faults) {
    faults.forEach(fault -> tell(file + ": " + fault));
    return faults.size();
  }

  private void say(String result) {
    command.commandLine().getOut().println(Terminal.plain(result));
    command.commandLine().getOut().flush();
  }

  private void tell(String aside) {
    command.commandLine().getErr().println(Terminal.plain(aside));
    command.commandLine().getErr().flush();
  }
}
