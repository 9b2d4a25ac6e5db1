package openbao.files;

import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import util.Digests;

/**
 * A server's {@code server.json}: who it is, and what last ran on its data. It travels with the
 * directory, through moves and snapshots.
 *
 * @param key a random text that the server's object carries too, by which a restored object shows
 *     that this is its directory
 * @param issuer the URL of its tokens' issuer, without a path
 * @param path the verified path of its workspace
 * @param release what the data was last handed to
 * @param binary that executable's stamp
 * @param profile the digest of the {@link HostProfile} in force
 * @param settled whether the server has been Ready under that profile
 * @param savedAt when the last snapshot was taken
 */
public record ServerRecord(
    String key,
    String issuer,
    String path,
    Release release,
    String binary,
    String profile,
    boolean settled,
    @Nullable String savedAt) {

  /** Where a server publishes the keys that verify its tokens, below {@code /v1/}. */
  public static final String KEY_SET = "identity/oidc/.well-known/keys";

  /**
   * The record of a directory that has none. This blocks.
   *
   * <p>A server that already signs tokens keeps the address that has been their issuer. No later
   * server gets an issuer of that form, so it stays this one's alone.
   *
   * @param log the server's output, which shows what ran on data that is there already
   */
  public static ServerRecord create(ServerFiles files, String path, HostProfile profile, Path log)
      throws IOException {
    String key = UUID.randomUUID().toString();
    String issuer = "https://" + Digests.shortSha256(key) + "." + profile.settings().issuerDomain();
    if (!files.has(ServerFiles.KEYS)) {
      return new ServerRecord(
          key, issuer, path, profile.release(), profile.binary(), profile.digest(), false, null);
    }
    boolean signed =
        files
            .formerOccupant()
            .filter(last -> last.home().equals(files.home()) && last.signsForGuests())
            .isPresent();
    return new ServerRecord(
        key,
        signed ? ServerConfig.advertised(files).orElse(issuer) : issuer,
        path,
        new ServerLog(log).release().orElse(profile.release()),
        "",
        "",
        true,
        null);
  }

  /** A name for the server that anyone may see. */
  public String id() {
    return Digests.shortSha256(key);
  }

  public ServerRecord withIssuer(String next) {
    return new ServerRecord(key, next, path, release, binary, profile, settled, savedAt);
  }

  public ServerRecord at(String next) {
    return new ServerRecord(key, issuer, next, release, binary, profile, settled, savedAt);
  }

  public ServerRecord under(HostProfile next) {
    return new ServerRecord(
        key, issuer, path, next.release(), next.binary(), next.digest(), false, savedAt);
  }

  public ServerRecord ready() {
    return new ServerRecord(key, issuer, path, release, binary, profile, true, savedAt);
  }

  public ServerRecord saved(@Nullable String at) {
    return new ServerRecord(key, issuer, path, release, binary, profile, settled, at);
  }
}
