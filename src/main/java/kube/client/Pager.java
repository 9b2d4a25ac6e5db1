package kube.client;

import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;
import util.Urls;

/**
 * Reads one consistent list, in pages whose size follows that of the objects. So no tenant's large
 * objects fail the list or fill the heap, and the bytes read stay in proportion to the list.
 */
final class Pager {
  private static final int FIRST = 125;
  private static final int MOST = 500;
  private static final int AIM_BYTES = 2 << 20;
  private static final int MAX_BYTES = 8 << 20;

  /** Fetches a page by its query, and fails if it has more than so many bytes. */
  @FunctionalInterface
  interface Source {
    Uni<byte[]> get(String query, int maxBytes);
  }

  private final Source source;
  private final Keying keying;
  private final Consumer<ObjectVersion> each;
  private int limit = FIRST;
  private ObjectScanner.ListPage last = new ObjectScanner.ListPage(0, "", "");

  Pager(Source source, Keying keying, Consumer<ObjectVersion> each) {
    this.source = source;
    this.keying = keying;
    this.each = each;
  }

  /** Hands out every object, and answers with the version to watch from. */
  Uni<String> read() {
    return Uni.createFrom()
        .deferred(this::page)
        .repeat()
        .whilst(page -> !page.next().isEmpty())
        .collect()
        .last()
        .map(ObjectScanner.ListPage::version);
  }

  private Uni<ObjectScanner.ListPage> page() {
    String token = last.next().isEmpty() ? "" : "continue=" + Urls.escape(last.next()) + "&";
    return source
        .get(token + "limit=" + limit, limit == 1 ? Exchange.MAX_BODY : MAX_BYTES)
        .map(this::take)
        .onFailure(failure -> limit > 1 && Failures.wasTooMuch(failure))
        .recoverWithUni(
            () -> {
              limit = Math.max(1, limit / 16);
              return page();
            });
  }

  private ObjectScanner.ListPage take(byte[] body) {
    last = ObjectScanner.page(body, keying, each);
    long fitting = (long) AIM_BYTES * Math.max(1, last.count()) / body.length;
    limit = (int) Math.max(1, Math.min(fitting, Math.min(MOST, 4 * limit)));
    return last;
  }
}
