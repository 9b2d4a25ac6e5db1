package openbao.files;

import static java.util.Objects.requireNonNull;

import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.WorkerExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import openbao.spec.Item;
import util.Contexts;
import util.PrivateFiles;
import util.Unis;
import util.VersionedJson;

/** One server's directory, and the only holder of its {@link Journal}. */
public final class ServerFiles {
  public static final String KEYS = "unseal-keys.json";
  public static final String AUTHORITY = "tls/ca";
  public static final String CORE_LEAF = "tls/core";
  public static final String CERTIFICATE = "cert.pem";
  public static final String KEY = "key.pem";
  public static final String DATA = "data";

  private static final String EMPTY_MARKER = DATA + "/uninitialised";
  private static final String JOURNAL = "state.json";
  private static final VersionedJson<Journal> JOURNALS = new VersionedJson<>(Journal.class, 1);

  private final Path directory;
  private final WorkerExecutor worker;
  private Journal journal;
  private Journal saved;

  /** Reads the journal, if there is one. This blocks. */
  public ServerFiles(Path directory, WorkerExecutor worker) throws IOException {
    this.directory = directory;
    this.worker = worker;
    saved = read(JOURNAL, JOURNALS, StatusException.IO_ERROR).orElse(Journal.EMPTY);
    Journal.Occupant occupant = saved.occupant();
    // A restored copy has no say over the process and ports of its original.
    journal = occupant == null || occupant.home().equals(home()) ? saved : saved.withOccupant(null);
  }

  public static StatusException storageMissing() {
    return new StatusException(
        StatusException.STORAGE_MISSING,
        "there are unseal keys, but the storage is empty; replace it with a backup");
  }

  /** Runs blocking work. What the file system refuses becomes an {@code IOError}. */
  static <T> Uni<T> io(WorkerExecutor worker, Callable<T> work) {
    return Contexts.uni(() -> worker.executeBlocking(work, false))
        .onFailure(e -> e instanceof IOException || e instanceof UncheckedIOException)
        .transform(e -> new StatusException(StatusException.IO_ERROR, e.toString()));
  }

  public <T> Uni<T> io(Callable<T> work) {
    return io(worker, work);
  }

  public Journal journal() {
    return journal;
  }

  /** Changes the journal on subscription. If the write fails, the next update writes it again. */
  public Uni<Void> update(UnaryOperator<Journal> change) {
    return Uni.createFrom()
        .item(() -> journal = change.apply(journal))
        .chain(
            next ->
                Unis.when(
                    !next.equals(saved),
                    () ->
                        io(() -> write(JOURNAL, JOURNALS.bytes(next))).invoke(() -> saved = next)));
  }

  public Path directory() {
    return directory;
  }

  /** The server's name. */
  public String name() {
    return directory.getFileName().toString();
  }

  /** The name of the folder that holds the workspace's servers. */
  public String home() {
    return requireNonNull(directory.getParent()).getFileName().toString();
  }

  /** How status names a file of this directory. */
  public String reference(String... relative) {
    return Item.FILES + directory.resolve(String.join("/", relative));
  }

  /** Whether this directory exists, or its workspace has fewer than so many. */
  public boolean fitsAmong(long most) throws IOException {
    return Files.exists(directory)
        || PrivateFiles.list(requireNonNull(directory.getParent())).size() < most;
  }

  /** Refuses Raft storage that the stored keys cannot belong to. */
  void checkStorage() throws IOException {
    if (!has(KEYS)) {
      Files.deleteIfExists(resolve(EMPTY_MARKER));
    } else if (has(EMPTY_MARKER) || PrivateFiles.list(resolve(DATA)).isEmpty()) {
      throw storageMissing();
    }
  }

  /** Marks the Raft files that a server made for itself, so that they never pass for a backup. */
  public Uni<Path> markStorageEmpty() {
    return io(() -> write(EMPTY_MARKER, new byte[0]));
  }

  /** Renames the storage of a stopped server, which is never deleted. */
  public Uni<Path> setStorageAside(Instant now) {
    Path aside = resolve(DATA + ".abandoned-" + now.getEpochSecond());
    return io(
        () -> {
          Files.move(resolve(DATA), aside);
          PrivateFiles.sync(directory);
          return aside;
        });
  }

  public Uni<Boolean> remove(String relative) {
    return io(
        () -> {
          PrivateFiles.delete(resolve(relative));
          return true;
        });
  }

  public Path resolve(String relative) {
    return directory.resolve(relative);
  }

  public boolean has(String relative) {
    return Files.exists(resolve(relative), LinkOption.NOFOLLOW_LINKS);
  }

  public String read(String relative) throws IOException {
    return Files.readString(resolve(relative));
  }

  /** Reads a JSON file, if it exists. A damaged one fails with the given reason. */
  public <T extends Record> Optional<T> read(
      String relative, VersionedJson<T> format, String reason) throws IOException {
    try {
      return format.read(resolve(relative));
    } catch (VersionedJson.FormatException e) {
      throw new StatusException(reason, relative + " " + e.getMessage());
    }
  }

  public Path write(String relative, byte[] content) throws IOException {
    PrivateFiles.write(resolve(relative), content);
    return resolve(relative);
  }
}
