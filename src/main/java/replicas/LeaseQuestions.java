package replicas;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import kube.Kind;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import util.Contexts;
import util.Json;
import util.Urls;

/**
 * Carries questions and answers between replicas as short-lived Leases in the home namespace. So
 * they reach a replica that opens no port or stands on another network, and only those who may read
 * that namespace see the tenants' names in them. Nothing is written unless somebody asks, and a
 * replica that has always been alone does not even watch. Used on {@link Kube}'s context.
 */
public final class LeaseQuestions implements ReplicaGroup {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseQuestions.class);
  private static final Kind<Lease> KIND = Kind.of(Lease.class);

  /** Its value is the version of the questions and answers. */
  private static final String LABEL = "socialweb.computer/page";

  private static final String VERSION = "1";
  private static final String QUESTION = "socialweb.computer/question";
  private static final String ANSWER = "socialweb.computer/answer";
  private static final String QUESTIONER = "socialweb.computer/questioner";
  private static final String TO = "socialweb.computer/answers";
  private static final long PATIENCE_MILLIS = 3000;

  /** Viewers who ask the same within this time share the answers. */
  private static final long SHARED_MILLIS = 1000;

  /** What is still there after this was left by a replica that died or was cut off. */
  private static final long LITTER_NANOS = TimeUnit.SECONDS.toNanos(20);

  private record Open(Set<String> awaited, Map<String, Buffer> answers, Promise<String> problem) {}

  private final Kube kube;
  private final Membership membership;
  private final Map<String, Open> open = new HashMap<>();
  private final Map<String, Future<Answers>> recent = new HashMap<>();
  private final Map<String, Long> firstSeen = new HashMap<>();
  private Function<String, Future<Buffer>> answerer = question -> Future.failedFuture("starting");
  private @Nullable Cancellable watch;
  private long ticker = -1;

  public LeaseQuestions(Kube kube, Membership membership) {
    this.kube = kube;
    this.membership = membership;
  }

  @Override
  public Member self() {
    return membership.self();
  }

  @Override
  public List<Member> others() {
    return membership.others();
  }

  @Override
  public boolean isHostMissing() {
    return membership.isHostMissing();
  }

  @Override
  public void answerWith(Function<String, Future<Buffer>> given) {
    answerer = given;
    ticker = kube.vertx().setPeriodic(1000, id -> tick());
  }

  public void close() {
    kube.vertx().cancelTimer(ticker);
    List.copyOf(open.values()).forEach(asked -> asked.problem().tryComplete("Tenure is stopping"));
    if (watch != null) {
      watch.cancel();
    }
  }

  @Override
  public Future<Answers> ask(String question) {
    Future<Answers> answers = recent.get(question);
    if (answers == null) {
      answers = put(question);
      recent.put(question, answers);
      answers.onComplete(
          done -> kube.vertx().setTimer(SHARED_MILLIS, id -> recent.remove(question)));
    }
    return answers;
  }

  private Future<Answers> put(String question) {
    listen();
    String name = "tenure-question-" + UUID.randomUUID();
    Set<String> awaited = others().stream().map(Member::name).collect(Collectors.toSet());
    Open asked = new Open(awaited, new HashMap<>(), Promise.promise());
    open.put(name, asked);
    long timer =
        kube.vertx()
            .setTimer(PATIENCE_MILLIS, id -> asked.problem().tryComplete("no answer in 3 seconds"));
    Future<?> created =
        create(name, Map.of(QUESTION, question))
            .onFailure(failure -> asked.problem().tryComplete(kube.adviceAtHome(failure)));
    return asked
        .problem()
        .future()
        .map(
            problem -> {
              kube.vertx().cancelTimer(timer);
              open.remove(name);
              created.onSuccess(stored -> delete(name));
              return new Answers(asked.answers(), problem);
            });
  }

  private void tick() {
    if (watch == null && !others().isEmpty()) {
      listen();
    }
    long now = System.nanoTime();
    for (Map.Entry<String, Long> seen : firstSeen.entrySet()) {
      if (now - seen.getValue() > LITTER_NANOS) {
        seen.setValue(now);
        delete(seen.getKey());
      }
    }
  }

  private void listen() {
    if (watch == null) {
      String selection = kube.home(KIND) + "?labelSelector=" + Urls.escape(LABEL + "=" + VERSION);
      watch = kube.watchUrl(selection).subscribe().with(updates -> updates.forEach(this::heard));
    }
  }

  private void heard(Update update) {
    if (update instanceof Update.Removed removed) {
      firstSeen.remove(removed.object().key().name());
    } else if (update instanceof Update.Put put
        && firstSeen.putIfAbsent(put.object().key().name(), System.nanoTime()) == null) {
      try {
        take(put.object().key().name(), put.object().tree());
      } catch (RuntimeException e) {
        LOG.debug("The Lease {} is damaged: {}", put.object().key().name(), e.toString());
      }
    }
  }

  private void take(String name, JsonNode lease) {
    JsonNode notes = lease.at("/metadata/annotations");
    String from = lease.at("/spec/holderIdentity").asString("");
    String me = self().name();
    if (notes.has(QUESTION) && !from.equals(me)) {
      answerer
          .apply(notes.path(QUESTION).asString())
          .map(answer -> Base64.getEncoder().encodeToString(answer.getBytes()))
          .compose(
              text -> create(name + "-" + me, Map.of(ANSWER, text, TO, name, QUESTIONER, from)))
          .onFailure(e -> LOG.debug("{} got no answer: {}", from, e.toString()));
    } else if (notes.path(QUESTIONER).asString("").equals(me)) {
      delete(name);
      Open asked = open.get(notes.path(TO).asString(""));
      if (asked != null) {
        asked
            .answers()
            .put(from, Buffer.buffer(Base64.getDecoder().decode(notes.path(ANSWER).asString())));
        if (asked.answers().keySet().containsAll(asked.awaited())) {
          asked.problem().tryComplete("");
        }
      }
    }
  }

  private Future<?> create(String name, Map<String, String> annotations) {
    Map<String, ?> lease =
        Map.of(
            "apiVersion", KIND.apiVersion(),
            "kind", KIND.name(),
            "metadata",
                Map.of("name", name, "labels", Map.of(LABEL, VERSION), "annotations", annotations),
            "spec", Map.of("holderIdentity", self().name()));
    return Contexts.future(kube.api().send(HttpMethod.POST, kube.home(KIND), Json.bytes(lease)));
  }

  /** What this leaves behind is deleted as litter. */
  private void delete(String name) {
    kube.api()
        .send(HttpMethod.DELETE, kube.home(KIND) + "/" + Urls.segment(name), null)
        .subscribe()
        .with(gone -> {}, failure -> {});
  }
}
