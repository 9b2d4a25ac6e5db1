/**
 * Who held which value, in ConfigMaps beside the ledger. It runs on a worker thread of its own, so
 * that a search holds up no grant. Start at {@link ledger.history.HistoryVerticle}.
 */
@NullMarked
package ledger.history;

import org.jspecify.annotations.NullMarked;
