/**
 * Joins the allocator to the world: its pages in ConfigMaps, the sweep, the host's own use, and the
 * requests from the event bus. All of it runs on the allocator verticle's one worker thread. Start
 * at {@link ledger.LeaseService}.
 */
@NullMarked
package ledger;

import org.jspecify.annotations.NullMarked;
