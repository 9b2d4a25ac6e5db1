package cli;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.Page;
import cli.leases.Installation;
import io.vertx.core.http.HttpMethod;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import kube.ApiException;
import ledger.store.KeptValues;
import ledger.store.PageFormat;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import plane.Admin;
import settings.PathPattern;
import tools.jackson.databind.JsonNode;
import util.Urls;

/**
 * {@code tenure free-kept}. It edits the ledger as a replica would, so none needs to run or stop.
 */
@Command(
    name = "free-kept",
    description = "Free the values that are kept for leases that a restore has not brought back.")
final class FreeKeptCommand implements Runnable {
  @Mixin private InstallationOptions installation = new InstallationOptions();
  @Spec private CommandSpec command = CommandSpec.create();

  @Option(
      names = "--workspace",
      paramLabel = "PATH",
      description = "Only those of this workspace, such as root:acme, and of all below it.")
  private @Nullable String workspace;

  @Option(names = "--dry-run", description = "List them, and change nothing.")
  private boolean dryRun;

  @Override
  public void run() {

    PathPattern subtree = workspace == null ? null : PathPattern.parse(workspace);
    if (subtree != null && subtree.below()) {
      throw new IllegalArgumentException("--workspace already means its subtree; drop :*");
    }
    String path = subtree == null ? "" : subtree.path();
    List<LeaseRecord> freed = new ArrayList<>();
    try (Installation site = installation.open()) {
      String pages = site.withLedger().configMaps();
      for (LeaseKind kind : LeaseKind.values()) {
        PageFormat format = new PageFormat(kind);
        for (JsonNode page :
            site.admin().send(HttpMethod.GET, pages + format.selector(), null).path("items")) {
          freed.addAll(free(site.admin(), pages, format, page, path));
        }
      }
    }
    print(freed);
  }

  private List<LeaseRecord> free(
      Admin admin, String pages, PageFormat format, JsonNode first, String path) {
    String url = pages + "/" + Urls.segment(first.at("/metadata/name").asString());
    for (JsonNode stored = first; ; stored = admin.send(HttpMethod.GET, url, null)) {
      Page page = format.read(stored);
      Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
      List<LeaseRecord> kept = KeptValues.in(page, path, now);
      JsonNode metadata = stored.path("metadata");
      try {
        if (!kept.isEmpty() && !dryRun) {
          String version = metadata.path("resourceVersion").asString();
          admin.send(
              HttpMethod.PUT,
              url,
              format.write(KeptValues.freed(page, kept, now), version, metadata));
        }
        return kept;
      } catch (ApiException e) {
        if (e.code() != 409) {
          throw e;
        }
      }
    }
  }

  private void print(List<LeaseRecord> freed) {
    PrintWriter out = command.commandLine().getOut();
    if (!freed.isEmpty()) {
      Terminal.table(
          out,
          List.of("VALUE", "WORKSPACE", "LEASE", "KEPT UNTIL"),
          freed.stream()
              .map(
                  entry ->
                      List.of(
                          entry.value().toString(),
                          entry.key().workspace(),
                          entry.holder() == null ? "(host)" : entry.holder().name(),
                          String.valueOf(entry.keptUntil()))));
    }
    out.println(
        freed.isEmpty()
            ? "No value is kept."
            : dryRun ? "Nothing was changed." : "They are freed, and cool like any freed value.");
    out.flush();
  }
}
