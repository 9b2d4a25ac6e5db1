package cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import settings.text.Durations;
import util.Urls;
import web.Explanation;

/** {@code tenure explain}. */
@Command(name = "explain", description = "Show an object's last runs, and when it runs next.")
final class ExplainCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Mixin private Query query = new Query();
  @Mixin private OutputOption output = new OutputOption();
  @Spec private CommandSpec command = CommandSpec.create();

  @Parameters(index = "0", paramLabel = "KIND", description = "Such as subnetlease.")
  private String kind = "";

  @Parameters(index = "1", paramLabel = "WORKSPACE", description = "Its path or identity.")
  private String workspace = "";

  @Parameters(index = "2", paramLabel = "NAME", description = "The object's name.")
  private String name = "";

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    String route =
        "/api/explain?kind=%s&workspace=%s&name=%s"
            .formatted(Urls.escape(kind), Urls.escape(workspace), Urls.escape(name));
    List<Explanation> all = query.get(config.load(), route, Explanation[].class);
    if (output.isJson()) {
      Terminal.printJson(out, all);
    } else {
      all.forEach(each -> print(out, each));
    }
    out.flush();
  }

  private static void print(PrintWriter out, Explanation object) {
    Explanation.Run last = object.runs().get(0);
    out.println(
        Terminal.plain(
            "%s %s in %s is %s%s"
                .formatted(
                    object.kind(),
                    object.name(),
                    object.workspace(),
                    words(object.state()),
                    object.reason().isEmpty() ? "" : ": " + object.reason())));
    if (object.lastKnown()) {
      out.println(
          "This is the last that is known: its replica is not ready, and serves it no more.");
    }
    if (!last.traceId().isEmpty()) {
      out.println(Terminal.plain("Trace: " + last.traceId()));
    }
    out.printf(
        "Next run: %s. The %s controller has %d queued on %s.%n%n",
        next(last.nextAt()),
        object.controller(),
        object.queued(),
        Terminal.plain(object.replica()));
    Terminal.table(
        out,
        List.of("ENDED", "WOKEN BY", "WAITED", "RAN", "OUTCOME", "LEFT IT", "DETAIL"),
        object.runs().stream()
            .map(
                run ->
                    List.of(
                        run.endedAt().truncatedTo(ChronoUnit.SECONDS).toString(),
                        run.cause(),
                        time(run.waitedSeconds()),
                        time(run.ranSeconds()),
                        words(run.result()),
                        words(run.state()),
                        run.detail())));
    out.println();
  }

  private static String next(@Nullable Instant at) {
    if (at == null) {
      return "when something changes";
    }
    Duration left = Duration.between(Instant.now(), at).truncatedTo(ChronoUnit.SECONDS);
    return left.toSeconds() > 0 ? "in " + Durations.format(left) : "now";
  }

  private static String time(double seconds) {
    return String.format(
        Locale.ROOT, seconds < 1 ? "%.1fms" : "%.1fs", seconds < 1 ? seconds * 1e3 : seconds);
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
