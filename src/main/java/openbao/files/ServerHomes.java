package openbao.files;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.WorkerExecutor;
import java.io.File;
import java.io.FileFilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.PrivateFiles;

/**
 * The folder {@code openbaoservers}, which has a home for each workspace's server directories.
 *
 * <p>A home is named by its workspace's incarnation, which no tenant can pick. The first release
 * named homes on kcp by logical cluster, a name that a later workspace can get. Such a home is
 * opened only through a link from the incarnation of the one workspace that has proven to own it.
 */
public final class ServerHomes {
  /** After a server's name, what marks a directory that a restore has replaced. */
  public static final String REPLACED = ".replaced-";

  private static final String RESTORES = "openbao-restores";
  private static final Logger LOG = LoggerFactory.getLogger(ServerHomes.class);

  /** A cluster's name of this form could be another workspace's incarnation. */
  private static final Pattern UID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private final Path root;
  private final WorkerExecutor worker;
  private final Set<String> reported = new HashSet<>();

  /**
   * What can show that a kcp workspace owns the home of its cluster's name.
   *
   * @param server the uid of an OpenBaoServer that the workspace has now
   * @param boundSince no earlier workspace of that name can have unsealed a server since then
   */
  public record Evidence(String cluster, String server, Optional<Instant> boundSince) {
    /** One server must be the workspace's, and so must each that was ever unsealed. */
    boolean provesHome(List<Journal> journals) {
      return journals.stream().anyMatch(this::proves)
          && journals.stream()
              .allMatch(journal -> journal.unseal().unsealedAt() == null || proves(journal));
    }

    private boolean proves(Journal journal) {
      String unsealed = journal.unseal().unsealedAt();
      return (journal.occupant() != null && server.equals(journal.occupant().uid()))
          || (unsealed != null
              && boundSince.filter(since -> !Instant.parse(unsealed).isBefore(since)).isPresent());
    }
  }

  public ServerHomes(Path stateDirectory, WorkerExecutor worker) {
    root = stateDirectory.resolve("openbaoservers");
    this.worker = worker;
  }

  /**
   * The name of a verified workspace's home, which need not exist yet. It fails if an old home may
   * be this workspace's but nothing proves it, so that no server starts empty in its place.
   *
   * @param evidence null on Kubernetes, where homes were always named by incarnation
   */
  public Uni<String> homeOf(String incarnation, @Nullable Evidence evidence) {
    return ServerFiles.io(
        worker,
        () -> {
          if (evidence != null
              && !Files.exists(root.resolve(incarnation), LinkOption.NOFOLLOW_LINKS)) {
            carryOver(incarnation, evidence);
          }
          return linkedFrom(root.resolve(incarnation)).orElse(incarnation);
        });
  }

  public Uni<ServerFiles> open(String home, String server) {
    return ServerFiles.io(
        worker, () -> new ServerFiles(root.resolve(home).resolve(server), worker));
  }

  public Uni<Boolean> hasDirectory(String home, String server) {
    return ServerFiles.io(
        worker,
        () ->
            PrivateFiles.list(root.resolve(home)).stream()
                .anyMatch(directory -> directory.getFileName().toString().equals(server)));
  }

  /** The directories of the servers that were in service when the operator last ran. */
  public Uni<List<ServerFiles>> occupied() {
    return ServerFiles.io(
        worker, () -> all().stream().filter(files -> files.journal().occupant() != null).toList());
  }

  /** Every server directory that can be read. This blocks. */
  public List<ServerFiles> all() throws IOException {
    return all(name -> true);
  }

  private List<ServerFiles> all(Predicate<String> named) throws IOException {
    return PrivateFiles.list(root).stream()
        .filter(home -> Files.isDirectory(home, LinkOption.NOFOLLOW_LINKS))
        .sorted()
        .flatMap(home -> readable(home, named).stream())
        .toList();
  }

  /** How many bytes the volume has left. This blocks. */
  public long freeBytes() throws IOException {
    return Files.getFileStore(requireNonNull(root.getParent())).getUsableSpace();
  }

  /** Where a restored directory waits for the server of this path and name. */
  public Path restoreFor(String path, String server) {
    return root.resolveSibling(RESTORES).resolve(path).resolve(server);
  }

  /** Every restored directory that waits. This blocks. */
  public List<Path> restores() throws IOException {
    List<Path> waiting = new ArrayList<>();
    for (Path workspace : PrivateFiles.list(root.resolveSibling(RESTORES))) {
      waiting.addAll(PrivateFiles.list(workspace));
    }
    return waiting;
  }

  public Uni<Optional<ServerFiles>> restored(String path, String server) {
    Path directory = restoreFor(path, server);
    return ServerFiles.io(
        worker,
        () ->
            Files.isDirectory(directory)
                ? Optional.of(new ServerFiles(directory, worker))
                : Optional.empty());
  }

  /**
   * The directory that a restored object proves to be its own, by its path, name and key. A
   * restored snapshot shares those with its kept original, so the one last unsealed is taken.
   */
  public Uni<Optional<ServerFiles>> provenBy(String path, String server, String key) {
    Predicate<ServerRecord> proven =
        record -> record.key().equals(key) && record.path().equals(path);
    return ServerFiles.io(
        worker,
        () ->
            all(server::equals).stream()
                .filter(files -> files.findRecord().filter(proven).isPresent())
                .max(
                    Comparator.comparing(
                        files -> requireNonNullElse(files.journal().unseal().unsealedAt(), ""))));
  }

  /** Moves a directory into a home. One that is in its place is renamed, and never deleted. */
  public Uni<Path> move(ServerFiles files, String home, Instant now) {
    Path target = root.resolve(home).resolve(files.name());
    return ServerFiles.io(
        worker,
        () -> {
          Path folder = PrivateFiles.directory(root.resolve(home));
          if (Files.exists(target)) {
            Files.move(target, folder.resolve(files.name() + REPLACED + now.getEpochSecond()));
          }
          Files.move(files.directory(), target);
          PrivateFiles.sync(folder);
          LOG.info("The OpenBao server in {} is now in {}", files.directory(), target);
          return target;
        });
  }

  private synchronized void carryOver(String incarnation, Evidence evidence) throws IOException {
    Path old = root.resolve(evidence.cluster);
    Path link = root.resolve(incarnation);
    if (UID.matcher(evidence.cluster).matches() || PrivateFiles.list(old).isEmpty()) {
      return;
    }
    for (Path other : PrivateFiles.list(root)) {
      if (linkedFrom(other).filter(evidence.cluster::equals).isPresent()) {
        return;
      }
    }
    if (evidence.provesHome(
        readable(old, name -> true).stream().map(ServerFiles::journal).toList())) {
      Files.createSymbolicLink(link, old.getFileName());
      PrivateFiles.sync(root);
      LOG.info(
          "The OpenBao servers in {} now belong to the workspace with uid {}", old, incarnation);
      return;
    } else if (reported.add(incarnation)) {
      LOG.warn(
          "{} may hold the OpenBao servers of a deleted workspace, so the present one of that cluster"
              + " name can start no server."
              + " If they are its own, run `ln -s {} {}`; to let it start afresh, run `mkdir -m 700 {}`",
          old,
          evidence.cluster,
          link,
          link);
    }
    throw new StatusException(
        StatusException.OWNER_UNKNOWN,
        "the host has servers under this cluster's name that may be an earlier workspace's;"
            + " the operator's log tells the administrator what to do");
  }

  /**
   * The home that a link beside it names. A running server's config holds that home's path, so
   * going through the link instead would restart it.
   */
  private static Optional<String> linkedFrom(Path entry) throws IOException {
    return Files.isSymbolicLink(entry)
        ? Optional.of(entry.resolveSibling(Files.readSymbolicLink(entry)).normalize())
            .filter(target -> Objects.equals(target.getParent(), entry.getParent()))
            .map(target -> target.getFileName().toString())
        : Optional.empty();
  }

  /** An entry that cannot be read is left out, so that it stops no other server. */
  private List<ServerFiles> readable(Path home, Predicate<String> named) {
    FileFilter wanted = file -> named.test(file.getName()) && file.isDirectory();
    List<ServerFiles> found = new ArrayList<>();
    for (File directory : requireNonNullElse(home.toFile().listFiles(wanted), new File[0])) {
      try {
        found.add(new ServerFiles(directory.toPath(), worker));
      } catch (IOException | StatusException e) {
        LOG.warn("Cannot read the OpenBao server in {}: {}", directory, e.getMessage());
      }
    }
    return found;
  }
}
