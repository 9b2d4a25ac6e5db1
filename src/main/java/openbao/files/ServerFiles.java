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
import org.jspecify.annotations.Nullable;
import util.Contexts;
import util.PrivateFiles;
import util.Unis;
import util.VersionedJson;

/** One server's directory, and the only holder of its {@link Journal} and {@link ServerRecord}. */
public final class ServerFiles {
  public static final String KEYS = "unseal-keys.json";
  public static final String AUTHORITY = "tls/ca";
  public static final String CORE_LEAF = "tls/core";
  public static final String CERTIFICATE = "cert.pem";
  public static final String KEY = "key.pem";
  public static final String DATA = "data";

  /** The archive of the directory as it was before the binary last changed. */
  public static final String BEFORE_UPGRADE = "before-upgrade.zip";

  private static final String RECORD = "server.json";
  private static final VersionedJson<ServerRecord> RECORDS =
      new VersionedJson<>(ServerRecord.class, 1);
  private static final String ABANDONED = DATA + ".abandoned-";
  private static final String EMPTY_MARKER = DATA + "/uninitialised";
  private static final String JOURNAL = "state.json";
  private static final VersionedJson<Journal> JOURNALS = new VersionedJson<>(Journal.class, 1);

  private final Path directory;
  private final WorkerExecutor worker;
  private Journal journal;
  private Journal saved;
  private final Journal.@Nullable Occupant formerOccupant;
  private volatile @Nullable ServerRecord record;

  /** Reads the journal, if there is one. This blocks. */
  public ServerFiles(Path directory, WorkerExecutor worker) throws IOException {
    this.directory = directory;
    this.worker = worker;
    saved = read(JOURNAL, JOURNALS, StatusException.IO_ERROR).orElse(Journal.EMPTY);
    Journal.Occupant occupant = saved.occupant();
    formerOccupant = occupant;
    record = read(RECORD, RECORDS, StatusException.IO_ERROR).orElse(null);
    // A restored copy has no say over the process and ports of its original.
    journal = occupant == null || occupant.home().equals(home()) ? saved : saved.withOccupant(null);
  }

  public static StatusException storageMissing() {
    return new StatusException(
        StatusException.STORAGE_MISSING,
        "there are unseal keys, but the storage is empty; restore a snapshot");
  }

  /** Runs blocking work. What the file system refuses becomes an {@code IOError}. */
  public static <T> Uni<T> io(WorkerExecutor worker, Callable<T> work) {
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

  /** The occupant that the journal named when it was read, in whichever home. */
  public Optional<Journal.Occupant> formerOccupant() {
    return Optional.ofNullable(formerOccupant);
  }

  /** Empty until the server is first prepared. */
  public Optional<ServerRecord> findRecord() {
    return Optional.ofNullable(record);
  }

  public ServerRecord record() {
    return requireNonNull(record);
  }

  /** Replaces the record, if it differs. */
  public Uni<Void> save(ServerRecord next) {
    return Unis.when(!next.equals(record), () -> io(() -> store(next)));
  }

  /** The same, but it blocks. */
  public ServerRecord store(ServerRecord next) throws IOException {
    write(RECORD, RECORDS.bytes(next));
    record = next;
    return next;
  }

  /** Whether there is no sign that a server was ever prepared here. This blocks. */
  public boolean isBlank() {
    return !has(KEYS) && !has(AUTHORITY);
  }

  public Path request(Procedure procedure) throws IOException {
    return write(procedure.file(), new byte[0]);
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

  /** Renames the empty storage of a stopped server. Only the last such storage stays. */
  public Uni<Path> setStorageAside(Instant now) {
    Path aside = resolve(ABANDONED + now.getEpochSecond());
    return io(
        () -> {
          for (Path entry : PrivateFiles.list(directory)) {
            if (entry.getFileName().toString().startsWith(ABANDONED)) {
              PrivateFiles.delete(entry);
            }
          }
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
