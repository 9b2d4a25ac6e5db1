package cli;

import alloc.policy.PoolReport;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import web.PoolUse;

/** {@code tenure pools}. */
@Command(name = "pools", description = "List a running operator's pools, their use and holders.")
final class PoolsCommand implements Runnable {
  @Mixin private Query query = new Query();
  @Spec private CommandSpec command = CommandSpec.create();

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    query.print(out, "/api/pools", PoolUse[].class, pools -> print(out, pools));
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
        pool.name(),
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
