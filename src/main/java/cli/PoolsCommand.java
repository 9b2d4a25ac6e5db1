package cli;

import alloc.policy.PoolReport;
import cli.leases.Installation;
import cli.leases.LeaseCsv;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.core.JacksonException;
import web.PoolUse;

/** {@code tenure pools}. */
@Command(name = "pools", description = "List the pools, their use and their holders.")
final class PoolsCommand implements Runnable {
  /** How the pools are printed. */
  enum Output {
    TEXT,
    JSON,
    CSV
  }

  @Mixin private InstallationOptions installation = new InstallationOptions();
  @Mixin private Query query = new Query();
  @Spec private CommandSpec command = CommandSpec.create();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "text (the default), json, or csv, which has the grants as import takes them.")
  private Output output = Output.TEXT;

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    List<PoolUse> pools = read();
    switch (output) {
      case TEXT -> print(out, pools);
      case JSON -> Terminal.printJson(out, pools);
      case CSV -> LeaseCsv.write(out, pools);
    }
    out.flush();
  }

  /** With neither option, an operator on this machine comes before the usual kubeconfig. */
  private List<PoolUse> read() {
    if (installation.hasKubeconfig() && query.hasUrl()) {
      throw new IllegalArgumentException("give --url or --kubeconfig, not both");
    } else if (!installation.hasKubeconfig()) {
      try {
        return query.get(installation.settings(), "/api/pools", PoolUse[].class);
      } catch (IllegalStateException | JacksonException noOperatorHere) {
        if (query.hasUrl()) {
          throw noOperatorHere;
        }
      }
    }
    try (Installation site = installation.open()) {
      return site.withLedger().poolUses();
    }
  }

  private static void print(PrintWriter out, List<PoolUse> pools) {
    if (pools.isEmpty()) {
      out.println("This replica runs no lease controller, so it has no pools.");
      return;
    }
    Terminal.table(
        out,
        List.of("KIND", "POOL", "RANGE", "SIZE", "HELD", "COOLING", "EXCLUDED", "FREE", "WAITING"),
        pools.stream().map(PoolsCommand::row));
    if (pools.stream().anyMatch(pool -> !pool.holders().isEmpty())) {
      out.println();
      Terminal.table(
          out,
          List.of("VALUE", "POOL", "STATE", "SINCE", "WORKSPACE", "LEASE", "CLUSTER", "PURPOSE"),
          pools.stream().flatMap(pool -> pool.holders().stream().map(each -> row(pool, each))));
    }
    List<List<String>> unverified =
        pools.stream()
            .flatMap(pool -> pool.holders().stream())
            .filter(holder -> !holder.unverified().isEmpty())
            .map(holder -> List.of(holder.workspace(), holder.unverified()))
            .distinct()
            .toList();
    if (!unverified.isEmpty()) {
      out.println();
      Terminal.table(out, List.of("UNVERIFIED PATH", "WHY"), unverified.stream());
    }
  }

  private static List<String> row(PoolUse pool) {
    PoolUse.Amounts use = pool.use();
    return List.of(
        pool.kind(),
        pool.name() + (pool.state().equals("open") ? "" : " (" + pool.state() + ")"),
        pool.range(),
        amount(use.size()),
        amount(use.held()),
        amount(use.cooling()),
        amount(use.excluded()),
        amount(use.free()),
        amount(pool.waiting()));
  }

  private static List<String> row(PoolUse pool, PoolUse.Holder holder) {
    boolean hostSide = holder.state() == PoolReport.State.HELD && holder.lease().isEmpty();
    return List.of(
        holder.value(),
        pool.name(),
        holder.state().name().toLowerCase(Locale.ROOT),
        holder.since() == null ? "" : holder.since().truncatedTo(ChronoUnit.SECONDS).toString(),
        holder.workspace() + (holder.unverified().isEmpty() ? "" : " (unverified)"),
        hostSide ? "(host)" : holder.lease(),
        holder.cluster(),
        holder.purpose());
  }

  private static String amount(double blocks) {
    return new BigDecimal(blocks)
        .setScale(2, RoundingMode.HALF_UP)
        .stripTrailingZeros()
        .toPlainString();
  }
}
