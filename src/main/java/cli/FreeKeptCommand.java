package cli;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.LedgerException;
import alloc.pages.Page;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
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
import settings.Settings;
import tools.jackson.databind.JsonNode;
import util.Urls;

/**
 * {@code tenure free-kept}. It edits the ledger as a replica would, so none needs to run or stop.
 */
@Command(
    name = "free-kept",
    description = "Free the values that are kept for leases that a restore has not brought back.")
final class FreeKeptCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Spec private CommandSpec command = CommandSpec.create();

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "An administrator's or the operator's. Default: KUBECONFIG or ~/.kube/config.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--workspace",
      paramLabel = "PATH",
      description = "Only those of this workspace, such as root:acme, and of all below it.")
  private @Nullable String workspace;

  @Option(names = "--dry-run", description = "List them, and change nothing.")
  private boolean dryRun;

  @Override
  public void run() {
    Settings settings = config.load();
    PathPattern subtree = workspace == null ? null : PathPattern.parse(workspace);
    if (subtree != null && subtree.below()) {
      throw new IllegalArgumentException("--workspace already means its subtree; drop :*");
    }
    String path = subtree == null ? "" : subtree.path();
    List<LeaseRecord> freed = new ArrayList<>();
    try (Admin admin = new Admin(kubeconfig)) {
      String server = admin.api().server();
      String root =
          settings.provider() == Settings.ProviderKind.KCP
              ? Kcp.at(server, settings.kcp().providerWorkspace().path())
              : server;
      String pages = root + Kind.of(ConfigMap.class).path(settings.homeNamespace());
      boolean any = false;
      for (LeaseKind kind : LeaseKind.values()) {
        PageFormat format = new PageFormat(kind);
        for (JsonNode page :
            admin.send(HttpMethod.GET, pages + format.selector(), null).path("items")) {
          any = true;
          freed.addAll(free(admin, pages, format, page, path));
        }
      }
      if (!any) {
        throw new IllegalStateException(
            "there is no ledger in " + settings.homeNamespace() + "; give the operator's --config");
      }
    }
    print(freed);
  }

  private List<LeaseRecord> free(
      Admin admin, String pages, PageFormat format, JsonNode first, String path) {
    String url = pages + "/" + Urls.segment(first.at("/metadata/name").asString());
    for (JsonNode stored = first; ; stored = admin.send(HttpMethod.GET, url, null)) {
      Page page;
      try {
        page = format.read(stored);
      } catch (LedgerException e) {
        throw new IllegalStateException(
            "the ledger page "
                + first.at("/metadata/name").asString()
                + " must be mended: "
                + e.getMessage(),
            e);
      }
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
