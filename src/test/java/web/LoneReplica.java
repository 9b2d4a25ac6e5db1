package web;

import bus.transport.Bus;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import metrics.Meters;
import replicas.Member;
import replicas.ReplicaGroup;
import settings.Settings;

/** The routes of a replica that has no others and no API server, fed by whoever calls the hooks. */
public final class LoneReplica implements ReplicaGroup {
  private LoneReplica() {}

  public static WebVerticle web(
      Vertx vertx, int port, Meters meters, Bus bus, Checks readiness, Checks liveness) {
    LiveRoutes page =
        new LiveRoutes(
            vertx.getOrCreateContext(), "lone", meters, bus, readiness, new LoneReplica());
    Settings settings = Settings.defaults().with("http.listen", "127.0.0.1:" + port);
    return new WebVerticle(settings, meters, page, readiness, liveness);
  }

  @Override
  public Member self() {
    return new Member("lone", "here", new TreeMap<>(), false);
  }

  @Override
  public List<Member> others() {
    return List.of();
  }

  @Override
  public boolean isHostMissing() {
    return false;
  }

  @Override
  public Future<Answers> ask(String question) {
    throw new AssertionError("there is nobody to ask");
  }

  @Override
  public void answerWith(Function<String, Future<Buffer>> answerer) {}
}
