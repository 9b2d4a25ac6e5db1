package controllers.childapplication;

import static java.util.Objects.requireNonNull;

import api.ChildApplication;
import api.Component;
import api.Exported;
import api.HostProcess;
import api.MarketNetwork;
import controllers.childapplication.Network.Listing;
import controllers.childapplication.Observation.Child;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import kube.Key;
import kube.Kind;
import kube.RawObject;
import kube.UndecodableException;
import kube.Workspace;
import kube.workspaces.Provider;
import kube.workspaces.TreeUpdate.Node;
import org.jspecify.annotations.Nullable;
import runtime.Request;
import runtime.View;
import runtime.Watch;
import settings.ChildApplicationSettings;

/** Observes an application without a request, and says which changes wake it again. */
final class Caches {
  private final ChildApplicationSettings settings;
  private final Provider provider;
  private final Tree tree;
  private final Interests interests;
  private final DigestedKind<Network> networks =
      new DigestedKind<>(Kind.of(MarketNetwork.class), Network::of);
  private final DigestedKind<Optional<Core>> processes =
      new DigestedKind<>(Kind.of(HostProcess.class), Core::of);
  private final List<DigestedKind<Part>> components = new ArrayList<>();

  Caches(ChildApplicationSettings settings, Provider provider, Tree tree, Interests interests) {
    this.settings = settings;
    this.provider = provider;
    this.tree = tree;
    this.interests = interests;
    for (Class<? extends Component> type : Component.KINDS) {
      Kind<?> kind = Kind.of(type);
      components.add(
          new DigestedKind<>(
              kind,
              object ->
                  Part.of(
                      kind.name(),
                      Fields.text(object.path("metadata"), "name"),
                      object.path("status"))));
    }
  }

  List<Watch<RawObject>> watches() {
    List<Watch<RawObject>> watches = new ArrayList<>();
    watches.add(
        Watch.raw(Kind.of(ChildApplication.class))
            .observe(
                (application, workspace, gone) -> {
                  if (gone) {
                    interests.forget(application.key());
                  }
                })
            .wakeNothing());
    watches.add(networks.watch().mapChange(this::networkChanged));
    watches.add(
        processes
            .watch(workspace -> interests.in(workspace, Topic.Cores::new))
            .in(Exported.HOST_PROCESSES));
    for (DigestedKind<Part> kind : components) {
      boolean policy = kind.name().equals(Kind.of(Component.PolicyEngine.class).name());
      watches.add(
          kind.watch(workspace -> interests.in(workspace, Topic.Components::new))
              .in(policy ? Exported.POLICY : Exported.APPLICATIONS));
    }
    return watches;
  }

  Observation observe(ChildApplication application, Request request) {
    List<Topic> read = new ArrayList<>();
    Observation observation = observe(Target.of(application), request, read);
    interests.register(request.key(), read);
    return observation;
  }

  private Observation observe(Target target, Request request, List<Topic> read) {
    Workspace own = request.workspace();
    Topic.Network reference = new Topic.Network(own.id(), target.network());
    read.add(reference);
    read.add(new Topic.App(reference, target.app()));
    Optional<Network> network = Optional.empty();
    boolean unreadable = networks.isForbidden();
    try {
      network = networks.named(request.cache(), target.network());
    } catch (UndecodableException tooDeep) {
      unreadable = true;
    }
    Network.Entry entry =
        network.map(found -> found.entry(target.app())).orElse(Network.Entry.NONE);
    String fault = target.fault(own.path(), entry);
    if (fault != null) {
      return new Observation.Invalid(fault);
    }

    Listing listing =
        network
            .map(found -> found.listing(target.app()))
            .orElse(unreadable ? Listing.UNREADABLE : Listing.NO_NETWORK);
    String wanted = target.wantedPath(own.path(), entry);
    List<String> forbidden =
        components.stream().filter(DigestedKind::isForbidden).map(DigestedKind::name).toList();
    if (!own.verified()) {
      return new Observation.Found(
          listing,
          false,
          wanted,
          Child.UNKNOWN,
          null,
          null,
          false,
          new Observation.Components(List.of(), entry.components(), forbidden),
          own.doubt());
    }

    provider.seek(wanted);
    Node self = tree.at(own.path(), read);
    Node child = tree.resolve(wanted, target.app(), read);
    String corePath =
        entry.instance().isEmpty()
            ? null
            : settings.coreRootOf(own.path()) + ":" + entry.instance();
    List<Part> live =
        child == null ? List.of() : componentsAt(child.path() + ":app", request, read);
    return new Observation.Found(
        listing,
        self != null && self.deleting(),
        child == null ? wanted : child.path(),
        stateOf(child),
        corePath,
        corePath == null ? null : coreAt(corePath, request, read),
        processes.isForbidden(),
        new Observation.Components(live, entry.components(), forbidden),
        "");
  }

  private @Nullable Core coreAt(String path, Request request, List<Topic> read) {
    read.add(new Topic.Cores(path));
    return processes
        .all(request.elsewhere(path))
        .flatMap(Optional::stream)
        .min(Comparator.comparing(Core::name))
        .orElse(null);
  }

  private List<Part> componentsAt(String path, Request request, List<Topic> read) {
    read.add(new Topic.Components(path));
    View view = request.elsewhere(path);
    return components.stream().flatMap(kind -> kind.all(view)).sorted(Part.ORDER).toList();
  }

  private List<Key> networkChanged(
      @Nullable RawObject before, @Nullable RawObject after, Workspace workspace) {
    String name = requireNonNull(after == null ? before : after).key().name();
    Topic.Network reference = new Topic.Network(workspace.id(), name);
    List<Key> readers = interests.in(reference);
    if (before == null || after == null || readers.isEmpty()) {
      return readers;
    }
    try {
      return networks
          .of(before)
          .differences(networks.of(after))
          .flatMap(app -> interests.in(new Topic.App(reference, app)).stream())
          .toList();
    } catch (UndecodableException tooDeep) {
      return readers;
    }
  }

  private static Child stateOf(@Nullable Node child) {
    if (child == null) {
      return Child.MISSING;
    } else if (child.deleting()) {
      return Child.DELETING;
    }
    return child.ready() ? Child.READY : Child.NOT_READY;
  }
}
