package kube.watch;

import java.net.URI;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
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
 * @param admits whether a workspace's objects are kept; after a change, see {@link
 *     Reflector#forget} and {@link Reflector#relist}
 * @param strict whether any break in the watch is a problem at once, which only a new list ends
 */
public record WatchSpec(
    String kind,
    Keying keying,
    UnaryOperator<String> urlAt,
    Retention retention,
    Function<String, Optional<Availability>> absence,
    Predicate<String> admits,
    boolean metadataOnly,
    boolean strict) {

  /** A kind across all workspaces of each endpoint, where a 404 means that it is not installed. */
  public static WatchSpec of(Kind<?> kind, Keying keying, Retention retention) {
    return of(kind, Selection.SERVED, keying, retention, workspace -> true);
  }

  /** The same for some of its objects, in some workspaces. */
  public static WatchSpec of(
      Kind<?> kind,
      Selection selection,
      Keying keying,
      Retention retention,
      Predicate<String> admits) {
    return new WatchSpec(
        kind.toString(),
        keying,
        root -> Endpoints.collection(root, kind) + selection.query(),
        retention,
        WatchSpec::unproven,
        admits,
        selection.metadataOnly(),
        false);
  }

  /** A collection whose endpoint is its own URL. */
  public static WatchSpec at(String url, Retention retention) {
    String path = URI.create(url).getPath();
    String plural = path.substring(path.lastIndexOf('/') + 1);
    return new WatchSpec(
        plural,
        Keying.VERBATIM,
        root -> root,
        retention,
        WatchSpec::unproven,
        workspace -> true,
        false,
        false);
  }

  public WatchSpec withAbsence(Function<String, Optional<Availability>> explanation) {
    return new WatchSpec(kind, keying, urlAt, retention, explanation, admits, metadataOnly, strict);
  }

  public WatchSpec ofMetadata() {
    return new WatchSpec(kind, keying, urlAt, retention, absence, admits, true, strict);
  }

  public WatchSpec strictly() {
    return new WatchSpec(kind, keying, urlAt, retention, absence, admits, metadataOnly, true);
  }

  private static Optional<Availability> unproven(String root) {
    return Optional.empty();
  }
}
