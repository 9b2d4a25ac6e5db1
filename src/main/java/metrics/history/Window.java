package metrics.history;

import static java.util.Objects.requireNonNullElse;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The last five minutes, in slices that go by the clock, so that a pause of the process leaves none
 * behind. Its owner's lock guards it.
 */
public final class Window<S> {
  public static final int SECONDS = 300;

  /** The length of the slices that the page draws. */
  public static final int SLICE_SECONDS = 5;

  private final InstantSource clock;
  private final long sliceMillis;
  private final Supplier<S> blank;
  private final List<@Nullable S> ring;
  private long newest;

  public Window(InstantSource clock, int sliceSeconds, Supplier<S> blank) {
    this.clock = clock;
    this.blank = blank;
    sliceMillis = sliceSeconds * 1000L;
    ring = new ArrayList<>(Collections.<@Nullable S>nCopies(SECONDS / sliceSeconds, null));
  }

  /** The slice that is being filled. */
  public S current() {
    advance();
    S slice = ring.get(indexOf(newest));
    if (slice == null) {
      slice = blank.get();
      ring.set(indexOf(newest), slice);
    }
    return slice;
  }

  /** Every slice, oldest first. */
  public List<S> slices() {
    advance();
    S nothing = blank.get();
    List<S> slices = new ArrayList<>();
    for (int later = 1; later <= ring.size(); later++) {
      slices.add(requireNonNullElse(ring.get(indexOf(newest + later)), nothing));
    }
    return slices;
  }

  /** Joins two lists of slices, place by place. */
  public static <T> List<T> merge(List<T> one, List<T> other, BinaryOperator<T> plus) {
    return IntStream.range(0, one.size())
        .mapToObj(i -> plus.apply(one.get(i), other.get(i)))
        .toList();
  }

  private void advance() {
    long now = clock.millis() / sliceMillis;
    // A clock that was set back would otherwise bring old slices round again.
    long passed = now < newest ? ring.size() : Math.min(now - newest, ring.size());
    for (long back = 0; back < passed; back++) {
      ring.set(indexOf(now - back), null);
    }
    newest = now;
  }

  private int indexOf(long slice) {
    return Math.floorMod(slice, ring.size());
  }
}
