package openbao;

import static java.util.Objects.requireNonNull;

import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.WorkerExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import kube.Contexts;
import kube.Json;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import util.PrivateFiles;

/** One server's directory. Whatever returns a {@code Uni} runs on a worker. */
public final class ServerFiles {
  public static final String KEYS = "unseal-keys.json";
  public static final String AUTHORITY = "tls/ca";
  public static final String CORE_LEAF = "tls/core";
  public static final String CERTIFICATE = "cert.pem";
  public static final String KEY = "key.pem";

  static final String DATA = "data";
  private static final String JOURNAL = "state.json";

  private final Path directory;
  private final WorkerExecutor worker;
  private byte[] saved = {};

  public ServerFiles(Path directory, WorkerExecutor worker) {
    this.directory = directory;
    this.worker = worker;
  }

  public Path directory() {
    return directory;
  }

  /** The name of the folder that holds the workspace's servers. */
  public String home() {
    return requireNonNull(directory.getParent()).getFileName().toString();
  }

  /** How status names a file of this directory. */
  public String reference(String... relative) {
    return Journal.FILES + directory.resolve(String.join("/", relative));
  }

  /** Runs blocking work. What the file system refuses becomes an {@code IOError}. */
  public <T> Uni<T> io(Callable<T> work) {
    return Contexts.uni(() -> worker.executeBlocking(work, false))
        .onFailure(e -> e instanceof IOException || e instanceof UncheckedIOException)
        .transform(e -> new StatusException(StatusException.IO_ERROR, e.toString()));
  }

  /** Whether this directory exists, or its workspace has fewer than so many. This blocks. */
  public boolean fitsAmong(long most) throws IOException {
    return Files.exists(directory)
        || PrivateFiles.list(requireNonNull(directory.getParent())).size() < most;
  }

  /** Reads the journal; a directory without one gives an empty journal. This blocks. */
  public Journal load() throws IOException {
    if (!has(JOURNAL)) {
      return new Journal();
    }
    JsonNode json = readJson(JOURNAL, StatusException.IO_ERROR);
    if (json.path("version").asInt(0) != Journal.VERSION) {
      throw new StatusException(
          StatusException.IO_ERROR, JOURNAL + " has a format that this version cannot read");
    }
    Journal journal = Json.MAPPER.treeToValue(json, Journal.class);
    if (journal.claim != null && !journal.claim.home().equals(home())) {
      // A restored copy has no say over the process and ports of its original.
      journal.claim = null;
    }
    return journal;
  }

  /** Writes the journal as it is on subscription, unless that is what was last written. */
  public Uni<Void> save(Journal journal) {
    return Uni.createFrom()
        .item(() -> Json.bytes(journal))
        .call(
            bytes ->
                Arrays.equals(bytes, saved)
                    ? Uni.createFrom().voidItem()
                    : io(() -> write(JOURNAL, bytes)).invoke(() -> saved = bytes))
        .replaceWithVoid();
  }

  Uni<Boolean> remove(String relative) {
    return io(
        () -> {
          PrivateFiles.delete(resolve(relative));
          return true;
        });
  }

  Path resolve(String relative) {
    return directory.resolve(relative);
  }

  boolean has(String relative) {
    return Files.exists(resolve(relative), LinkOption.NOFOLLOW_LINKS);
  }

  String read(String relative) throws IOException {
    return Files.readString(resolve(relative));
  }

  /** A parser's message quotes what it read, which may be a key, so it is not passed on. */
  JsonNode readJson(String relative, String code) throws IOException {
    try {
      return Json.MAPPER.readTree(read(relative));
    } catch (JacksonException e) {
      throw new StatusException(code, relative + " is not valid JSON");
    }
  }

  Path write(String relative, byte[] content) throws IOException {
    PrivateFiles.write(resolve(relative), content);
    return resolve(relative);
  }
}
