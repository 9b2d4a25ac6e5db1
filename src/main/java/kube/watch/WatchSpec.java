package kube.watch;

import java.net.URI;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import kube.Availability;
import kube.Kind;
import kube.client.Keying;
import kube.workspaces.Provider;

/**
 * One collection, and how it is mirrored at each endpoint.
 *
 * @param kind as {@code plural.group}
 * @param urlAt the collection's URL at an endpoint
 * @param absence explains a 404 at an endpoint; see {@link Provider#absence}
 * @param strict whether any break in the watch is a problem at once, which only a new list ends
 */
public record WatchSpec(
    String kind,
    Keying keying,
    UnaryOperator<String> urlAt,
    Retention retention,
    Function<String, Optional<Availability>> absence,
    boolean metadataOnly,
    boolean strict) {

  /** A kind across all workspaces of each endpoint, where a 404 means that it is not installed. */
  public static WatchSpec of(Kind<?> kind, Keying keying, Retention retention) {
    String path = kind.path("");
    return new WatchSpec(
        kind.toString(), keying, root -> root + path, retention, WatchSpec::unproven, false, false);
  }

  /** A collection whose endpoint is its own URL. */
  public static WatchSpec at(String url, Retention retention) {
    String path = URI.create(url).getPath();
    String plural = path.substring(path.lastIndexOf('/') + 1);
    return new WatchSpec(
        plural, Keying.VERBATIM, root -> root, retention, WatchSpec::unproven, false, false);
  }

  public WatchSpec withAbsence(Function<String, Optional<Availability>> explanation) {
    return new WatchSpec(kind, keying, urlAt, retention, explanation, metadataOnly, strict);
  }

  public WatchSpec ofMetadata() {
    return new WatchSpec(kind, keying, urlAt, retention, absence, true, strict);
  }

  public WatchSpec strictly() {
    return new WatchSpec(kind, keying, urlAt, retention, absence, metadataOnly, true);
  }

  private static Optional<Availability> unproven(String root) {
    return Optional.empty();
  }
}
