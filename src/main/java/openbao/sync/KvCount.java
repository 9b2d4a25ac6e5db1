package openbao.sync;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Consumer;
import openbao.client.BaoException;
import openbao.spec.Declarations;
import util.Unis;

/** The part of a {@link Sync} that counts undeclared entries. No stored secret is ever read. */
final class KvCount {
  /** One more than a folder can declare. */
  private static final int PAGE = 257;

  private final Sync sync;

  /** How many more characters of names this pass may list. Clients choose those names. */
  private long allowance = 1 << 20;

  KvCount(Sync sync) {
    this.sync = sync;
  }

  Uni<Void> count(List<Declarations.KvFolder> folders) {
    return Unis.each(folders, folder -> sync.attempt(() -> count(folder)));
  }

  private Uni<SyncResult> count(Declarations.KvFolder listing) {
    String folder = listing.mount() + "/" + listing.prefix();
    Consumer<String> warn = what -> sync.report.warnings.add("kv " + folder + ": " + what);
    if (!sync.usable.contains(listing.mount())) {
      sync.report.pending.add(folder);
      return SyncResult.NOTHING_TO_DO;
    }
    Uni<List<String>> listed =
        allowance <= 0
            ? Uni.createFrom().nullItem()
            : sync.session
                .list(listing.path(), PAGE)
                .onFailure(BaoException::isTooLarge)
                .recoverWithNull();
    return listed
        .invoke(
            names -> {
              if (names == null) {
                allowance = 0;
                warn.accept("too much to count");
                return;
              }
              allowance -= names.stream().mapToLong(String::length).sum();
              long others = names.stream().filter(name -> !listing.keys().contains(name)).count();
              if (others > 0) {
                warn.accept(others + (names.size() == PAGE ? " or more" : "") + " undeclared kept");
              }
            })
        .replaceWith(SyncResult.IN_PLACE);
  }
}
