package ledger.store;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.watch.Retention;
import kube.watch.Update;
import kube.watch.WatchSpec;
import kube.workspaces.Kube;
import metrics.AllocatorMeters;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Unis;
import util.Urls;

/** A kind's pages as ConfigMaps in the home namespace. */
public final class ConfigMapPages implements PageServer {
  /**
   * What the watch keeps of a page: its JSON until that has been handed on. The allocator has the
   * records from then on, and a later one reads every page anyway.
   */
  private static final class Unread {
    volatile @Nullable ObjectVersion page;

    Unread(ObjectVersion page) {
      this.page = page;
    }

    Optional<ObjectVersion> take() {
      Optional<ObjectVersion> taken = Optional.ofNullable(page);
      page = null;
      return taken;
    }
  }

  private final Kube kube;
  private final PageFormat format;
  private final AllocatorMeters meters;
  private final String namespace;
  private final String noun;
  private final String collection;

  public ConfigMapPages(LeaseKind kind, Kube kube, String namespace, AllocatorMeters meters) {
    this.kube = kube;
    this.namespace = namespace;
    this.meters = meters;
    format = new PageFormat(kind);
    noun = kind.noun();
    collection = kube.home(Kind.of(ConfigMap.class));
  }

  @Override
  public Cancellable watch(Consumer<List<Version>> changed, Runnable rewound) {
    String url = collection + format.selector();
    return kube.watchUrl(url, WatchSpec.at(url, Retention.digest((at, page) -> new Unread(page))))
        .subscribe()
        .with(
            updates -> {
              List<Version> versions = new ArrayList<>();
              for (Update update : updates) {
                if (update instanceof Update.Put put) {
                  put.object()
                      .attachment(Unread.class)
                      .take()
                      .map(this::versionOf)
                      .ifPresent(versions::add);
                } else if (update instanceof Update.Removed removed) {
                  versions.add(new Version(pageOf(removed.object()), "", null));
                } else if (update instanceof Update.Rewound) {
                  rewound.run();
                }
              }
              changed.accept(versions);
            });
  }

  /** A page whose label was taken off would look lost, so it is labelled again. */
  @Override
  public Uni<Void> reveal() {
    String unlabelled = collection + "?labelSelector=" + Urls.escape("!" + PageFormat.LABEL);
    List<String> names = new ArrayList<>();
    return kube.api()
        .list(unlabelled, Keying.VERBATIM, true, object -> names.add(object.key().name()))
        .chain(() -> Unis.each(names.stream().filter(format::isPage).toList(), this::label));
  }

  @Override
  public Uni<List<Version>> list() {
    return kube.api()
        .list(collection + format.selector(), Keying.VERBATIM)
        .map(all -> all.items().stream().map(this::versionOf).toList());
  }

  @Override
  public Uni<Map<String, String>> versions() {
    Map<String, String> versions = new HashMap<>();
    return kube.api()
        .list(
            collection + format.selector(),
            Keying.VERBATIM,
            true,
            page -> versions.put(pageOf(page), page.version()))
        .replaceWith(versions);
  }

  @Override
  public Uni<Optional<Version>> get(String page) {
    return kube.api()
        .get(collection, format.objectName(page), Keying.VERBATIM)
        .map(found -> found.map(this::versionOf));
  }

  @Override
  public Uni<Optional<Version>> write(PageSet.Write write, @Nullable JsonNode metadata) {
    String name = format.objectName(write.page().name());
    boolean exists = write.version() != null;
    long began = System.nanoTime();
    return kube.api()
        .write(
            exists ? HttpMethod.PUT : HttpMethod.POST,
            exists ? collection + "/" + name : collection,
            format.write(write.page(), write.version(), metadata),
            Keying.VERBATIM)
        .plug(call -> kube.meters().traces().writing(noun, name, () -> holdersIn(write), call))
        .map(
            stored -> {
              meters.committed(write.edits(), System.nanoTime() - began);
              // The records are those that were sent, so they are not parsed again.
              Supplier<Content> content =
                  () -> new Content(write.page(), stored.tree().path("metadata"));
              return Optional.of(new Version(pageOf(stored), stored.version(), content));
            })
        .onFailure(
            failure -> ApiException.hasCode(failure, 409) || ApiException.isGone(failure, name))
        .recoverWithItem(
            () -> {
              meters.conflicted();
              return Optional.empty();
            });
  }

  @Override
  public String describe(Throwable failure) {
    kube.reportHome(failure);
    return kube.adviceAtHome(failure);
  }

  @Override
  public String nameOf(String page) {
    return namespace + "/" + format.objectName(page);
  }

  /**
   * A host key goes by its commit marker's name, so that the write of its commit marker is found
   * too.
   */
  private static Stream<String> holdersIn(PageSet.Write write) {
    return Stream.concat(
        write.page().entries().values().stream()
            .map(
                entry ->
                    entry.holder() == null
                        ? LeaseRecord.markerKeyOf(entry.key())
                        : entry.holderId()),
        write.page().markers().keySet().stream());
  }

  private Uni<?> label(String name) {
    return kube.api()
        .get(collection, name, Keying.VERBATIM)
        .chain(
            found -> {
              JsonNode page = found.orElseThrow().tree();
              page.withObject("/metadata/labels").put(PageFormat.LABEL, format.family());
              return kube.api()
                  .write(HttpMethod.PUT, collection + "/" + name, page, Keying.VERBATIM);
            });
  }

  private Version versionOf(ObjectVersion object) {
    return new Version(
        pageOf(object),
        object.version(),
        () -> {
          JsonNode tree = object.tree();
          return new Content(format.read(tree), tree.path("metadata"));
        });
  }

  private String pageOf(ObjectVersion object) {
    return format.pageName(object.key().name());
  }
}
