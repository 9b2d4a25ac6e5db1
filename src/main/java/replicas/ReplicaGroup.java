package replicas;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The replicas, as one of them can question them. Used on Tenure's own context. */
public interface ReplicaGroup {
  /**
   * The answers of the other replicas that gave one in time, by name.
   *
   * @param problem why the rest gave none
   */
  record Answers(Map<String, Buffer> byReplica, String problem) {}

  Member self();

  List<Member> others();

  /** Whether no replica runs the host-bound controllers, although one did. Safe from any thread. */
  boolean isHostMissing();

  /** Puts a question to all the others. It does not fail. */
  Future<Answers> ask(String question);

  /** Answers the others' questions from now on. */
  void answerWith(Function<String, Future<Buffer>> answerer);
}
