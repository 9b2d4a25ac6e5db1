package ledger.store;

import alloc.pages.Page;
import alloc.pages.PageSet;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.Unis;

/** Where one kind's pages are stored. Every answer comes on the allocator's thread. */
public interface PageServer {
  /** One version of a page, parsed only if it is wanted. The content of a deleted page is null. */
  record Version(String page, String version, @Nullable Supplier<Content> content) {}

  /** A page, and the metadata that a write of it must keep, since others add to that. */
  record Content(Page page, JsonNode metadata) {}

  /** Reports the present versions, then each change in order, and history that went backwards. */
  Cancellable watch(Consumer<List<Version>> changed, Runnable rewound);

  /** Makes sure that no page is hidden from {@link #list} and {@link #watch}. */
  default Uni<Void> reveal() {
    return Unis.done();
  }

  /** Every page as of one instant, which is after this is subscribed to. */
  Uni<List<Version>> list();

  /** The same, but only each page's version, by its name. */
  Uni<Map<String, String>> versions();

  Uni<Optional<Version>> get(String page);

  /** Returns the new version; empty if the page is not at the version that the write names. */
  Uni<Optional<Version>> write(PageSet.Write write, @Nullable JsonNode metadata);

  /** Says what is wrong and what to do, and logs that unless it has been logged lately. */
  String describe(Throwable failure);

  /** How an administrator finds a page. */
  String nameOf(String page);
}
