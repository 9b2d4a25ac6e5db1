package bench;

import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import controllers.openbaoserver.BaoWorld;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import kube.Kind;
import openbao.BaoUser;
import openbao.LocalServer;
import org.awaitility.Awaitility;
import testkit.KubernetesWorld;
import testkit.World;

/**
 * Times a manifest to Ready beside the server's own start, and a grant to Applied among few and
 * many. Options: {@code runs}, {@code few}, {@code many}, {@code samples}.
 */
public final class OpenBaoBench {
  private static final String CONFIG = "{probeInterval: 5s, syncInterval: 1h}";

  private OpenBaoBench() {}

  public static void main(String[] arguments) throws Exception {
    try (World world = new KubernetesWorld()) {
      BaoWorld bao = new BaoWorld(world);
      world.start(bao.config(CONFIG));
      starts(world, bao);
      grants(world, bao, "w" + (Report.runs() - 1));
    }
    System.exit(0);
  }

  private static void starts(World world, BaoWorld bao) throws Exception {
    Samples alone = new Samples();
    Samples managed = new Samples();
    Samples ratio = new Samples();
    for (int run = 0; run < Report.runs(); run++) {
      double own;
      try (LocalServer server =
          new LocalServer(Files.createTempDirectory(world.directory(), "alone"))) {
        long start = System.nanoTime();
        server.start();
        server.open();
        own = Report.secondsSince(start);
      }
      String workspace = "w" + run;
      world.workspace(workspace);
      long start = System.nanoTime();
      world.create(workspace, OpenBaoServer.class, "main", BaoWorld.SIGNING);
      OpenBaoStatus ready = bao.ready(workspace);
      double seconds = Report.secondsSince(start);
      bao.admin(ready).putSecret("secret/data/x", "works");
      alone.add(own);
      managed.add(seconds);
      ratio.add(seconds / own);
    }
    Report.table(
        "A new server (" + LocalServer.executable().getFileName() + ")",
        "Its own start, init and unseal, s",
        "Manifest to Ready and in sync, s",
        "Ratio");
    Report.row(alone, managed, ratio);
  }

  private static void grants(World world, BaoWorld bao, String workspace) {
    OpenBaoStatus server = bao.ready(workspace);
    Report.table("One more grant", "Grants in place", "Create to Applied, ms");
    int made = 0;
    for (int inPlace : List.of(Report.option("few", 10), Report.option("many", 1000))) {
      for (; made < inPlace; made++) {
        bao.grant(workspace, "vm" + made, "vm" + made, "");
      }
      until(Duration.ofSeconds(1), () -> allApplied(world, workspace));
      Samples times = new Samples();
      for (int sample = 0; sample < Report.option("samples", 15); sample++) {
        String name = "vm" + made++;
        long start = System.nanoTime();
        bao.grant(workspace, name, name, "");
        until(
            Duration.ofMillis(5),
            () -> isApplied(world.get(workspace, GuestIdentityGrant.class, name)));
        double millis = Report.secondsSince(start) * 1e3;
        GuestIdentityGrant.Status grant = bao.granted(workspace, name, "Applied");
        BaoUser guest =
            bao.user(server, grant.clientCert(), grant.clientKey()).login("guest", "guest-" + name);
        guest.read("identity/oidc/token/" + grant.role(), "/data/token");
        times.add(millis);
      }
      Report.row(inPlace, times);
    }
  }

  private static boolean isApplied(GuestIdentityGrant grant) {
    return grant.status() != null && Boolean.TRUE.equals(grant.status().applied());
  }

  private static boolean allApplied(World world, String workspace) {
    return world
        .admin()
        .send(HttpMethod.GET, world.collection(workspace, Kind.of(GuestIdentityGrant.class)), null)
        .path("items")
        .valueStream()
        .allMatch(grant -> grant.at("/status/applied").asBoolean(false));
  }

  private static void until(Duration poll, BooleanSupplier done) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(10))
        .pollDelay(Duration.ZERO)
        .pollInterval(poll)
        .until(done::getAsBoolean);
  }
}
