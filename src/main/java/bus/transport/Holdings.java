package bus.transport;

import alloc.pages.Holding;
import alloc.values.Block;
import io.smallrye.mutiny.Uni;
import java.util.List;

/**
 * Requests who holds or held a value. Any replica that runs the kind's controller answers in full.
 */
public final class Holdings {
  /** The topic of {@link Query}, which the history answers. */
  public static final String QUERIES = "leases.holdings";

  /** The topic on which the allocator answers a {@link Query} from the ledger alone. */
  public static final String RECORDED = "leases.recorded";

  /** The topic on which the allocator publishes {@link Ended}. */
  public static final String ENDED = "leases.ended";

  /** Which holdings overlap this value? */
  public record Query(Block value) {}

  /** The holdings, or why they cannot be told. */
  public record Reply(List<Holding> holdings, String problem) {}

  /**
   * Holdings for the history to keep.
   *
   * @param again whether it may have them already
   */
  public record Ended(List<Holding> holdings, boolean again) {}

  private final Bus bus;

  public Holdings(Bus bus) {
    this.bus = bus;
  }

  /**
   * The present and past holdings that overlap a value, latest first. {@link Block#parse} reads one
   * from text. It reads the whole history, so ask once per search and not per keystroke.
   */
  public Uni<List<Holding>> of(Block value) {
    return send(QUERIES, value);
  }

  /** Those of them that the ledger has: grants, and values that are cooling. */
  public Uni<List<Holding>> recorded(Block value) {
    return send(RECORDED, value);
  }

  private Uni<List<Holding>> send(String topic, Block value) {
    return bus.request(topic, new Query(value), Reply.class)
        .map(
            reply -> {
              if (!reply.problem().isEmpty()) {
                throw new IllegalStateException(reply.problem());
              }
              return reply.holdings();
            });
  }
}
