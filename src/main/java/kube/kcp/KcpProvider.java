package kube.kcp;

import static java.util.Objects.requireNonNullElse;

import api.Exported;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.workspaces.Kube;
import kube.workspaces.Provider;
import kube.workspaces.TreeUpdate;
import org.jspecify.annotations.Nullable;
import settings.KcpSettings;
import util.Contexts;

/**
 * A workspace is a logical cluster, reached through the virtual workspaces of the exports that it
 * binds. {@link KcpDirectory} keeps the account that these answers come from.
 */
public final class KcpProvider implements Provider {
  private final Kube kube;
  private final String homeRoot;
  private final Duration recheck;
  private final KcpDirectory directory;
  private final KcpClusters clusters;

  public KcpProvider(Kube kube, KcpSettings settings) {
    this.kube = kube;
    homeRoot = Kcp.at(kube.api().server(), settings.providerWorkspace().path());
    recheck = settings.recheck();
    directory = new KcpDirectory(kube, settings);
    clusters = directory.clusters;
  }

  @Override
  public Key keyOf(String cluster, String namespace, String name) {
    return new Key(cluster, namespace, name);
  }

  @Override
  public Key place(Kind<?> kind, String workspace, String namespace, String name) {
    if (Kcp.isClusterScoped(kind)) {
      return Key.of(workspace, name);
    }
    // A controller that was written for namespaces as workspaces names no inner one.
    boolean unnamed = namespace.isEmpty() && Kcp.isBuiltIn(kind);
    return new Key(workspace, unnamed ? "default" : namespace, name);
  }

  @Override
  public String homeRoot() {
    return homeRoot;
  }

  @Override
  public String selector(String export) {
    return export;
  }

  @Override
  public Multi<Endpoints> endpoints(String export) {
    return once(export, KcpExport::endpoints);
  }

  @Override
  public @Nullable String collection(
      String export, Kind<?> kind, String workspace, String namespace) {
    KcpClusters.View view = clusters.of(workspace);
    String root =
        view == null || view.of(directory.servedBy(export)).noneMatch(KcpBinding::ready)
            ? null
            : directory.export(directory.servedBy(export)).rootAt(view.identity().shard());
    return root == null
        ? null
        : root.substring(0, root.length() - "*".length())
            + workspace
            + kind.path(Kcp.isClusterScoped(kind) ? "" : namespace);
  }

  @Override
  public @Nullable Workspace workspace(String export, String id) {
    directory.export(directory.servedBy(export));
    KcpClusters.View view = clusters.of(id);
    return view == null ? null : view.byExport().get(directory.servedBy(export));
  }

  @Override
  public @Nullable Workspace find(String export, String path) {
    Workspace workspace = workspace(export, requireNonNullElse(clusters.at(path), ""));
    return workspace != null && workspace.verified() ? workspace : null;
  }

  @Override
  public @Nullable String incarnation(String id) {
    KcpClusters.View view = clusters.of(id);
    return view != null && view.identity().isProven()
        ? view.identity().workspace()
        : oldestBinding(id).map(KcpBinding::uid).orElse(null);
  }

  @Override
  public Optional<Instant> boundSince(String id) {
    return oldestBinding(id).map(binding -> Instant.ofEpochSecond(binding.created()));
  }

  @Override
  public String pathOf(String id) {
    KcpClusters.View view = clusters.of(id);
    return view == null ? "" : view.identity().path();
  }

  @Override
  public @Nullable String shardOf(String id) {
    KcpClusters.View view = clusters.of(id);
    return view == null ? null : view.identity().shard();
  }

  @Override
  public boolean isUnknown(String export, String path) {
    String id = clusters.at(path);
    return (id != null && clusters.isInTransit(id))
        || directory.export(directory.servedBy(export)).isUnknown(id == null ? null : shardOf(id));
  }

  @Override
  public boolean guardsStatus(String export) {
    return directory.policies.guardsStatus(export);
  }

  @Override
  public boolean isUnbinding(String export, String id) {
    KcpClusters.View view = clusters.of(id);
    return view == null || view.of(directory.servedBy(export)).allMatch(KcpBinding::deleting);
  }

  @Override
  public Multi<Workspace> engagements(String export) {
    return once(export, KcpExport::engagements);
  }

  @Override
  public Multi<List<TreeUpdate>> tree() {
    return directory.tree();
  }

  @Override
  public void seek(String path) {
    if (Kcp.isPath(path)) {
      Contexts.later(
          kube.context(),
          () -> {
            directory.probe.seek(path);
            directory.changed();
          });
    }
  }

  @Override
  public Uni<Boolean> isUnseen(String path) {
    return Uni.createFrom()
        .deferred(
            () -> {
              Context caller = kube.vertx().getOrCreateContext();
              return Uni.createFrom()
                  .deferred(() -> directory.probe.exists(path))
                  .runSubscriptionOn(Contexts.executor(kube.context()))
                  .emitOn(Contexts.executor(caller));
            });
  }

  @Override
  public Optional<Availability> absence(String export, String root, Kind<?> kind) {
    return Optional.of(directory.export(directory.servedBy(export)).schemasAt(root).absence(kind));
  }

  @Override
  public Uni<Boolean> provesEmpty(String root, Kind<?> kind) {
    AtomicBoolean served = new AtomicBoolean();
    Consumer<ObjectVersion> look =
        binding -> {
          if (KcpBinding.of("", root, binding, all -> all).schemas().containsKey(kind.toString())) {
            served.set(true);
          }
        };
    return kube.api()
        .list(root + Kcp.BINDING.path(""), Kcp.KEYING, false, look)
        .map(version -> !served.get());
  }

  @Override
  public boolean prunesFields(String export, String root, Kind<?> kind) {
    return directory.export(directory.servedBy(export)).schemasAt(root).differ(kind);
  }

  @Override
  public boolean deletionsAreFinal(String export, String id) {
    KcpClusters.View view = clusters.of(id);
    return !clusters.isInTransit(id)
        && (view == null
            || view.of(directory.servedBy(export))
                .allMatch(each -> each.deleting() || !each.ready()));
  }

  @Override
  public Duration refusalGrace(boolean listedBefore) {
    return recheck;
  }

  @Override
  public String problem() {
    return directory.problem();
  }

  @Override
  public boolean servesTenants(String id) {
    return true;
  }

  @Override
  public Future<?> close() {

    return directory.close();
  }

  /** Which export stands for the optional one is known once any export's endpoints are. */
  private <T> Multi<T> once(String export, Function<KcpExport, Multi<T>> stream) {
    return !export.equals(Exported.POLICY)
        ? stream.apply(directory.export(export))
        : endpoints(Exported.APPLICATIONS)
            .toUni()
            .onItem()
            .transformToMulti(known -> stream.apply(directory.export(directory.servedBy(export))));
  }

  private Optional<KcpBinding> oldestBinding(String id) {
    return Stream.ofNullable(clusters.of(id))
        .flatMap(view -> view.bindings().stream())
        .min(KcpBinding.OLDEST_FIRST);
  }
}
