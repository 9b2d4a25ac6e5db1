package peer.operators;

import io.javaoperatorsdk.operator.Operator;
import java.util.concurrent.CountDownLatch;
import operators.Database;

/** Runs one of the four operators of {@code examples/operators}, written for the SDK. */
public final class Main {
  private Main() {}

  /** Takes the operator's name. */
  public static void main(String[] args) throws InterruptedException {
    Operator operator = new Operator(options -> options.withUseSSAToPatchPrimaryResource(false));
    switch (args[0]) {
      case "webpage" -> operator.register(new WebPages());
      case "cronjob" -> operator.register(new CronJobs());
      case "schema" ->
          operator.register(new Schemas(new Database("jdbc:h2:mem:schemas;DB_CLOSE_DELAY=-1")));
      default -> operator.register(new Projects());
    }
    operator.start();
    new CountDownLatch(1).await();
  }
}
