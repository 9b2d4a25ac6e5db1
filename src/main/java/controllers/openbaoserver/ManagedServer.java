package controllers.openbaoserver;

import host.StatusException;
import host.process.ProcessName;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Key;
import openbao.BaoClient;
import openbao.Blueprint;
import openbao.Journal;
import openbao.Keeper;
import openbao.Launch;
import openbao.ServerFiles;
import openbao.SyncReport;
import org.jspecify.annotations.Nullable;

/** What the controller remembers of one server between passes. Only its journal is durable. */
final class ManagedServer {
  final Key key;
  final ServerFiles files;
  final Journal journal;
  final Keeper keeper;

  /** See {@link Sync}. */
  final Map<String, Object> verified = new HashMap<>();

  /** Whether a pass has met its object. Until then it may be left over from a deletion. */
  boolean seen;

  /** The workspace, uid and generation for which the current round began. */
  List<Object> subject = List.of();

  Instant roundEnds = Instant.MIN;

  /** The spec in force, and why that is not the object's own. Both last for a round. */
  @Nullable Blueprint plan;

  @Nullable StatusException refusal;

  /** Why the process stays stopped for the rest of the round. */
  @Nullable StatusException halted;

  /** Null when the files are to be looked at again. */
  @Nullable Launch launch;

  Launch.@Nullable Endpoint endpoint;
  @Nullable BaoClient client;
  @Nullable Future<Void> retiring;

  /** The start of the process that was last found active. */
  String activeInstance = "";

  /** Passes in a row that found the server not ready. */
  int waits;

  Instant nextSync = Instant.MIN;
  int failedSyncs;
  @Nullable SyncReport report;

  /** Whether grants that the journal knows and the watch does not were proven gone. */
  boolean holdersChecked;

  Instant tidyNotBefore = Instant.MIN;
  @Nullable String tidyProblem;

  ManagedServer(Key key, ServerFiles files, Journal journal) {
    this.key = key;
    this.files = files;
    this.journal = journal;
    keeper = new Keeper(files);
  }

  ProcessName process() {
    return process(key);
  }

  static ProcessName process(Key server) {
    return new ProcessName(server.workspace(), Launch.childName(server.name()));
  }

  /** Has everything checked anew: the spec against the host, the files, and every object. */
  void beginRound(List<Object> of, Instant ends) {
    subject = of;
    roundEnds = ends;
    plan = null;
    refusal = null;
    halted = null;
    launch = null;
    syncAll();
  }

  void syncAll() {
    verified.clear();
    syncSoon();
  }

  void syncSoon() {
    nextSync = Instant.MIN;
  }

  void disconnect() {
    if (client != null) {
      client.close();
    }
    client = null;
    endpoint = null;
    launch = null;
  }
}
