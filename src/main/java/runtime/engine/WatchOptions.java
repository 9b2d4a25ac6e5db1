package runtime.engine;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.Availability;
import kube.Kind;
import kube.RawObject;
import kube.client.ObjectVersion;
import kube.watch.Selection;
import org.jspecify.annotations.Nullable;
import runtime.Loop;
import runtime.Watch;
import runtime.engine.patch.Owners;
import util.Selector;

/** What a {@link Watch} collects; its methods say what each field means. */
public final class WatchOptions<R> implements Watch<R> {

  /** The index of an owned kind by its controllers' uids. */
  static final String OWNER_INDEX = "(owner)";

  final Supplier<Kind<?>> kind;
  final Function<RawObject, R> decoder;
  final Map<String, Function<ObjectVersion, Collection<String>>> indexes = new HashMap<>();
  final Map<String, Function<R, @Nullable String>> lookups = new HashMap<>();
  @Nullable String export;
  private String labels = "";
  private String fields = "";
  private boolean metadataOnly;
  boolean owned;

  /** Its mapper is told whether a change is a deletion. */
  boolean comparesVersions;

  boolean optional;
  boolean silent;
  @Nullable Observer<R> observer;
  BiPredicate<R, R> changed = (before, after) -> true;
  @Nullable ChangeMapper<R> mapper;
  BiConsumer<Availability, Loop> onAvailability = (availability, loop) -> {};

  public WatchOptions(Supplier<Kind<?>> kind, Function<RawObject, R> decoder) {
    this.kind = kind;
    this.decoder = decoder;
  }

  @Override
  public Watch<R> in(String otherExport) {
    export = otherExport.strip();
    return this;
  }

  @Override
  public Watch<R> labels(String selector) {
    labels = selector;
    return this;
  }

  @Override
  public Watch<R> fields(String selector) {
    fields = selector;
    return this;
  }

  @Override
  public Watch<R> metadataOnly() {
    metadataOnly = true;
    return this;
  }

  @Override
  public Watch<R> mapByIndex(String index, Function<R, @Nullable String> value) {
    lookups.put(index, value);
    return this;
  }

  @Override
  public Watch<R> optional() {
    optional = true;
    return this;
  }

  @Override
  public Watch<R> optional(BiConsumer<Availability, Loop> listener) {
    onAvailability = listener;
    return optional();
  }

  @Override
  public Watch<R> observe(Observer<R> first) {
    observer = first;
    return this;
  }

  @Override
  public Watch<R> changed(BiPredicate<R, R> test) {
    changed = test;
    return this;
  }

  @Override
  public Watch<R> index(String name, Function<R, Collection<String>> values) {
    indexes.put(name, stored -> values.apply(decoder.apply(stored)));
    return this;
  }

  @Override
  public Watch<R> map(Mapper<R> keysOf) {
    mapper =
        keysOf == null
            ? null
            : (before, after, workspace) ->
                Stream.of(before, after)
                    .filter(Objects::nonNull)
                    .flatMap(object -> keysOf.keys(object, workspace).stream())
                    .toList();
    return this;
  }

  @Override
  public Watch<R> mapChange(ChangeMapper<R> keysOf) {
    mapper = keysOf;
    comparesVersions = true;
    return this;
  }

  @Override
  public Watch<R> wakeNothing() {
    silent = true;
    return this;
  }

  /** Makes it a watch of children, each of which wakes its controller. */
  WatchOptions<R> ofChildren() {
    owned = true;
    indexes.put(OWNER_INDEX, child -> Owners.controllerUid(child.tree()).stream().toList());
    return this;
  }

  boolean wakes() {
    return mapper != null || owned || !lookups.isEmpty();
  }

  /** It throws if a selector is malformed. */
  Selection selection() {
    return new Selection(Selector.ofLabels(labels), Selector.ofFields(fields), metadataOnly, false);
  }
}
