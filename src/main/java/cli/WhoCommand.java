package cli;

import alloc.LeaseKey;
import alloc.pages.Holding;
import alloc.values.Block;
import cli.leases.Installation;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import settings.HistorySettings;
import settings.text.Durations;

/** {@code tenure who}. */
@Command(name = "who", description = "Say who holds or held an address, a block or a port.")
final class WhoCommand implements Runnable {
  /** A holding as it is printed. {@code until} is null while it lasts. */
  record Entry(
      String value,
      String pool,
      String workspace,
      boolean verified,
      String lease,
      String cluster,
      String purpose,
      Instant since,
      @Nullable Instant until) {
    static Entry of(Holding held) {
      LeaseKey key = held.key();
      return new Entry(
          held.value().toString(),
          held.pool(),
          key.workspace(),
          held.verified(),
          held.lease(),
          key.cluster(),
          key.purpose(),
          held.since(),
          held.until());
    }

    List<String> cells() {
      return List.of(
          value,
          pool,
          since.toString(),
          until == null ? "now" : until.toString(),
          workspace + (verified ? "" : " (unverified)"),
          lease.isEmpty() ? "(host)" : lease,
          cluster,
          purpose);
    }
  }

  @Mixin private InstallationOptions installation = new InstallationOptions();
  @Mixin private OutputOption output = new OutputOption();
  @Spec private CommandSpec command = CommandSpec.create();

  @Parameters(paramLabel = "VALUE", description = "Such as 10.100.7.9, 10.100.7.0/24 or 20001.")
  private String value = "";

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description =
          "Only who held it then: 2030-01-31T09:00:00Z, or how long ago, such as 6d or 90m.")
  private @Nullable String at;

  @Override
  public void run() {
    Block block =
        Block.parse(value.strip())
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        Terminal.plain(value) + " is no address, CIDR block or port"));
    Instant time = at == null ? null : timeOf(at, Instant.now());
    PrintWriter out = command.commandLine().getOut();
    try (Installation site = installation.open()) {
      List<Entry> entries =
          site.withLedger().holdings(block).stream()
              .filter(held -> time == null || held.covers(time))
              .map(Entry::of)
              .toList();
      if (output.isJson()) {
        Terminal.printJson(out, entries);
      } else if (entries.isEmpty()) {
        HistorySettings history = site.history(block.kind()).settings();
        out.printf(
            "Nobody is on record for %s%s. The history goes back %s, and at most %d entries for each tenant.%n",
            block,
            time == null ? "" : " at " + time,
            Durations.format(history.retention()),
            history.maxEntries());
      } else {
        Terminal.table(
            out,
            List.of("VALUE", "POOL", "FROM", "UNTIL", "WORKSPACE", "LEASE", "CLUSTER", "PURPOSE"),
            entries.stream().map(Entry::cells));
      }
    }
    out.flush();
  }

  static Instant timeOf(String text, Instant now) {
    String typed = text.strip().toUpperCase(Locale.ROOT);
    Optional<Duration> ago = Durations.parse(typed.replaceAll("^-|\\s*AGO$", ""));
    try {
      return (ago.isPresent()
              ? now.minus(ago.get())
              : OffsetDateTime.parse(typed.replace(' ', 'T')).toInstant())
          .truncatedTo(ChronoUnit.SECONDS);
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(
          "--at needs a time with its zone, such as 2030-01-31T09:00:00Z, or a duration such as 6d",
          e);
    }
  }
}
