package web;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import bus.transport.Bus;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import metrics.Meters;
import replicas.Member;
import replicas.ReplicaGroup;
import tools.jackson.core.JacksonException;
import util.Contexts;
import util.Json;
import web.Ledgers.Ledger;
import web.Question.Route;

/**
 * The routes that name tenants: the page's files, and the JSON that it and the commands read. Each
 * replica answers a question for itself, and the one that was asked joins the answers.
 */
public final class LiveRoutes {
  /** No application has resources of its own here, which would take the place of these. */
  private static final String FILES = "/computer/socialweb/tenure/page";

  private static final Pattern FILE = Pattern.compile("/[a-z]+\\.(html|css|js|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private record Gathered(List<Ledger> ledgers, List<Member> asked, ReplicaGroup.Answers answers) {}

  private final Context context;
  private final String name;
  private final Meters meters;
  private final Checks readiness;
  private final ReplicaGroup replicas;
  private final BoundedWorker worker;
  private final Ledgers ledgers;

  /** Confined to the worker. */
  private final Overview.Memory memory = new Overview.Memory();

  /** Call on the context, which is that of the replicas too. */
  public LiveRoutes(
      Context context,
      String name,
      Meters meters,
      Bus bus,
      Checks readiness,
      ReplicaGroup replicas) {
    this.context = context;
    this.name = name;
    this.meters = meters;
    this.readiness = readiness;
    this.replicas = replicas;
    worker = new BoundedWorker(context.owner(), name + "-page");
    ledgers = new Ledgers(context.owner(), bus);
    replicas.answerWith(this::answerReplica);
  }

  /** Answers a request for a path below the page's own. Safe from any thread. */
  public void serve(HttpServerRequest request, String path) {
    HttpAnswer.respond(request, () -> answer(path, request.params()));
  }

  String name() {
    return name;
  }

  /** Completes on the caller's context. */
  Future<HttpAnswer> answer(String path, MultiMap query) {
    Context caller = context.owner().getOrCreateContext();
    Promise<HttpAnswer> answer = Promise.promise();
    Contexts.later(
        context,
        () ->
            Future.succeededFuture()
                .compose(start -> route(path, query))
                .onComplete(result -> Contexts.later(caller, () -> answer.handle(result))));
    return answer.future();
  }

  private Future<HttpAnswer> route(String path, MultiMap query) {
    return switch (path) {
      case "/api/overview" -> fromAll(Route.OVERVIEW, query, Overview.class, memory::join);
      case "/api/explain" ->
          fromAll(Route.EXPLAIN, query, Explanation.Found.class, Explanation::join);
      case "/api/search" ->
          fromAll(Route.SEARCH, query, Search.class, (asked, all) -> Search.join(all));
      case "/api/maps" ->
          fromAll(Route.MAPS, query, PoolMaps.class, (asked, all) -> PoolMaps.join(all));
      case "/api/past" ->
          fromAll(Route.PAST, query, PastHolders.class, (asked, all) -> PastHolders.join(all));
      case "/api/pools" -> ledgers.of(Question.of(Route.POOLS, query)).compose(this::poolUses);
      default -> worker.answer(() -> file(path.equals("/") ? "/index.html" : path));
    };
  }

  /** Each replica knows only the leases that wait on it, and tells of them in its overview. */
  private Future<HttpAnswer> poolUses(List<Ledger> read) {
    return fromAll(
        Route.OVERVIEW,
        MultiMap.caseInsensitiveMultiMap(),
        Overview.class,
        (asked, all) -> {
          List<Overview> others = Heard.answers(all.subList(1, all.size())).toList();
          return PoolUse.of(read).stream().map(pool -> pool.withWaitingIn(others)).toList();
        });
  }

  /** This replica's own answer. Call on the worker. */
  private Object own(Question question, Member self, List<Ledger> read) {
    SortedMap<String, String> notReady = readiness.failing();
    Remembered remembered = new Remembered(meters, notReady.isEmpty());
    return switch (question.route()) {
      case OVERVIEW ->
          Overview.of(question, self, replicas.isHostMissing(), notReady, meters, remembered);
      case EXPLAIN -> Explanation.find(question, self, remembered);
      case SEARCH -> Search.of(question, remembered, read);
      case MAPS -> PoolMaps.of(question, read);
      case PAST -> PastHolders.of(read);
      case POOLS -> throw new IllegalArgumentException("all holders are too many for one Lease");
    };
  }

  /** The answers are joined with this replica's own first. */
  private <T> Future<HttpAnswer> fromAll(
      Route route,
      MultiMap query,
      Class<T> type,
      BiFunction<Question, List<Heard<T>>, Object> join) {
    Question question = Question.of(route, query);
    Member self = replicas.self();
    return worker.answer(
        () -> ledgers.of(question).compose(read -> askOthers(question, read)),
        gathered -> {
          List<Heard<T>> all = new ArrayList<>();
          all.add(new Heard<>(self, type.cast(own(question, self, gathered.ledgers())), ""));
          for (Member other : gathered.asked()) {
            Buffer answer = gathered.answers().byReplica().get(other.name());
            all.add(
                answer == null
                    ? new Heard<>(other, null, gathered.answers().problem())
                    : unpack(other, answer, type));
          }
          return HttpAnswer.json(join.apply(question, all));
        });
  }

  /**
   * Every replica that serves a kind has all of its ledger, so others are asked only for the rest.
   */
  private Future<Gathered> askOthers(Question question, List<Ledger> read) {
    List<Member> others = replicas.others();
    List<LeaseKind> lacking =
        read.stream()
            .filter(ledger -> !ledger.isLoaded())
            .map(Ledger::kind)
            .filter(kind -> others.stream().anyMatch(other -> Ledger.isServedBy(other, kind)))
            .toList();
    if (others.isEmpty() || (!question.route().needsEveryReplica() && lacking.isEmpty())) {
      return Future.succeededFuture(
          new Gathered(read, List.of(), new ReplicaGroup.Answers(Map.of(), "")));
    }
    return replicas
        .ask(Json.MAPPER.writeValueAsString(question.about(lacking)))
        .map(answers -> new Gathered(read, others, answers));
  }

  private Future<Buffer> answerReplica(String text) {
    Question question = Json.MAPPER.readValue(text, Question.class);
    Member self = replicas.self();
    return worker.answer(() -> ledgers.of(question), read -> pack(own(question, self, read)));
  }

  private static Buffer pack(Object answer) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Json.MAPPER.writeValue(new DeflaterOutputStream(bytes), answer);
    return Buffer.buffer(bytes.toByteArray());
  }

  private static <T> Heard<T> unpack(Member from, Buffer answer, Class<T> type) {
    try {
      InputStream json = new InflaterInputStream(new ByteArrayInputStream(answer.getBytes()));
      return new Heard<>(from, Json.MAPPER.readValue(json, type), "");
    } catch (JacksonException damaged) {
      return new Heard<>(from, null, "its answer cannot be read");
    }
  }

  private static HttpAnswer file(String path) {
    Matcher name = FILE.matcher(path);
    try (InputStream file =
        name.matches() ? LiveRoutes.class.getResourceAsStream(FILES + path) : null) {
      return file == null
          ? HttpAnswer.text(404, "no such page\n")
          : new HttpAnswer(
              200, requireNonNull(TYPES.get(name.group(1))), Buffer.buffer(file.readAllBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
