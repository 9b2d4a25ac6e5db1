package kube.watch;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import util.Contexts;

/**
 * Brings what a {@link Reflector} keeps into line with its readers' {@link Interest}s, while its
 * watch goes on. Stubs that are wanted whole are filled from one list. Only the very version that a
 * stub stands for replaces it: any later one comes whole from the watch, so history keeps its
 * order. Confined to the context of {@link Watches}.
 */
final class Resharding {
  private static final Duration RETRY = Duration.ofSeconds(5);

  /** The objects that are looked at in one turn of the event loop. */
  private static final int BATCH = 500;

  private final Watches watches;
  private final WatchSpec spec;
  private final String url;
  private final Reflector reflector;
  private final Consumer<List<Update>> out;

  /** Null unless a review has been asked for, and has not ended. */
  private @Nullable Promise<Void> due;

  private @Nullable Cancellable step;

  Resharding(
      Watches watches,
      WatchSpec spec,
      String url,
      Reflector reflector,
      Consumer<List<Update>> out) {
    this.watches = watches;
    this.spec = spec;
    this.url = url;
    this.reflector = reflector;
    this.out = out;
  }

  /** Asks for a review, which starts with {@link #resume}. It ends with its first attempt. */
  Future<Void> request() {
    if (due == null || due.future().isComplete()) {
      due = Promise.promise();
    }
    return due.future();
  }

  /** Call before the reflector lists, since both replace its objects. */
  void pause() {
    if (step != null) {
      step.cancel();
      step = null;
    }
  }

  void resume() {
    pause();
    Promise<Void> review = due;
    if (review != null) {
      Iterator<String> workspaces = List.copyOf(reflector.workspaces()).iterator();
      after(Duration.ZERO, () -> shed(review, workspaces, false));
    }
  }

  /** Makes stubs of what nobody wants whole, and then fills those that are {@code lacking}. */
  private void shed(Promise<Void> review, Iterator<String> workspaces, boolean lacking) {
    List<ObjectVersion> batch = new ArrayList<>();
    while (batch.size() < BATCH && workspaces.hasNext()) {
      batch.addAll(reflector.in(workspaces.next()).values());
    }
    boolean lacks = lacking || batch.stream().anyMatch(this::isLacking);
    if (workspaces.hasNext()) {
      after(Duration.ZERO, () -> shed(review, workspaces, lacks));
    } else if (lacks) {
      step =
          watches
              .api()
              .list(url, spec.keying(), spec.metadataOnly(), this::fill)
              .subscribe()
              .with(version -> end(review, true), failure -> end(review, false));
    } else {
      end(review, true);
    }
    batch.removeIf(kept -> !kept.isWhole() || spec.retention().wantsWhole(kept.key()));
    out.accept(batch.stream().map(reflector::put).toList());
  }

  private void fill(ObjectVersion item) {
    ObjectVersion kept = reflector.in(item.key().workspace()).get(item.key());
    if (kept != null && isLacking(kept) && kept.isSameAs(item)) {
      out.accept(List.of(reflector.put(item)));
    }
  }

  private boolean isLacking(ObjectVersion kept) {
    return kept.isStub() && spec.retention().wantsWhole(kept.key());
  }

  private void after(Duration delay, Runnable next) {
    step = Contexts.delay(watches.vertx(), delay).subscribe().with(any -> next.run());
  }

  private void end(Promise<Void> review, boolean done) {
    if (done) {
      due = null;
    } else {
      after(RETRY, this::resume);
    }
    review.tryComplete();
  }
}
