package openbao.sync;

import com.fasterxml.jackson.annotation.JsonProperty;
import host.StatusException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.function.Function;
import openbao.client.BaoException;
import openbao.files.ServerFiles;
import tools.jackson.databind.JsonNode;
import util.PrivateFiles;
import util.VersionedJson;

/**
 * The shares of a server's root key or, under an automatic seal, of its recovery key.
 *
 * <p>A rekey writes the new shares beside the old before the server takes them. So after a crash
 * one of the two files fits, and the first use of the shares finds out which.
 */
record UnsealKeys(long shares, long threshold, @JsonProperty("keys_base64") List<String> keys) {
  static final String NEXT = "unseal-keys.next.json";

  private static final VersionedJson<UnsealKeys> FORMAT = new VersionedJson<>(UnsealKeys.class, 1);

  static UnsealKeys of(JsonNode keys, long threshold) {
    return new UnsealKeys(
        keys.size(), threshold, keys.valueStream().map(JsonNode::asString).toList());
  }

  /** Does work that the server refuses with 400 unless the shares are its own. */
  static <T> Uni<T> use(ServerFiles files, Function<UnsealKeys, Uni<T>> work) {
    Function<Throwable, Uni<? extends T>> withNext =
        refusal ->
            files
                .io(() -> files.has(NEXT) ? read(files, NEXT) : null)
                .onItem()
                .ifNull()
                .failWith(refusal)
                .chain(next -> work.apply(next).call(() -> promote(files)));
    return files
        .io(() -> read(files, ServerFiles.KEYS))
        .chain(work::apply)
        .onFailure(failure -> BaoException.hasCode(failure, 400))
        .recoverWithUni(withNext);
  }

  /** Makes the new shares the stored ones. */
  static Uni<Path> promote(ServerFiles files) {
    return files.io(
        () -> {
          Files.move(
              files.resolve(NEXT), files.resolve(ServerFiles.KEYS), StandardCopyOption.ATOMIC_MOVE);
          PrivateFiles.sync(files.directory());
          return files.directory();
        });
  }

  /** This blocks. */
  static UnsealKeys read(ServerFiles files, String name) throws IOException {
    Path file = files.resolve(name);
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        || !PosixFilePermissions.fromString("rw-------")
            .containsAll(Files.getPosixFilePermissions(file))) {
      throw Unsealer.keysMissing("must be a regular file of mode 0600");
    }
    return files
        .read(name, FORMAT, StatusException.KEYS_MISSING)
        .filter(stored -> stored.threshold > 0 && stored.keys.size() >= stored.threshold)
        .orElseThrow(() -> Unsealer.keysMissing("has too few shares"));
  }

  /** This blocks. */
  Path write(ServerFiles files, String name) throws IOException {
    return files.write(name, FORMAT.bytes(this));
  }

  /** Sends as many shares as it takes, one by one, and gives the last answer. */
  Uni<JsonNode> submit(Function<String, Uni<JsonNode>> send) {
    return Multi.createFrom()
        .iterable(keys.subList(0, (int) threshold))
        .onItem()
        .transformToUniAndConcatenate(send::apply)
        .collect()
        .last();
  }
}
