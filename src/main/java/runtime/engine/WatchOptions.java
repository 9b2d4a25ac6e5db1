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
import org.jspecify.annotations.Nullable;
import runtime.Loop;
import runtime.Watch;

/** What a {@link Watch} collects; its methods say what each field means. */
public final class WatchOptions<R> implements Watch<R> {

  final Supplier<Kind<?>> kind;
  final Function<RawObject, R> decoder;
  final Map<String, Function<ObjectVersion, Collection<String>>> indexes = new HashMap<>();
  @Nullable String export;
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
    return this;
  }

  @Override
  public Watch<R> wakeNothing() {
    silent = true;
    return this;
  }
}
