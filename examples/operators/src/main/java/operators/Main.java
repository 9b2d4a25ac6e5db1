package operators;

import io.vertx.core.Vertx;
import java.nio.file.Path;
import settings.Settings;
import verticles.Tenure;

/** Runs one of the four operators. */
public final class Main {
  private static final String DATABASE =
      System.getProperty("database", "jdbc:h2:mem:schemas;DB_CLOSE_DELAY=-1");

  private Main() {}

  /** Takes the operator's name and a config file. */
  public static void main(String[] args) {
    Vertx vertx = Vertx.vertx();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> vertx.close().await()));
    try {
      if (args.length != 2) {
        throw new IllegalArgumentException("give an operator's name and a config file");
      }
      Tenure tenure = new Tenure(vertx, Settings.load(Path.of(args[1])));
      switch (args[0]) {
        case "webpage" -> WebPages.register(tenure);
        case "cronjob" -> CronJobs.register(tenure);
        case "schema" -> new Schemas(new Database(DATABASE)).register(tenure);
        case "project" -> Projects.register(tenure);
        default -> throw new IllegalArgumentException("name webpage, cronjob, schema or project");
      }
      vertx.deployVerticle(tenure).await();
    } catch (Exception e) {
      System.err.println("Cannot start: " + e.getMessage());
      System.exit(1);
    }
  }
}
