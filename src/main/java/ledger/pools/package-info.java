/**
 * The pools in force: those of the config and the SubnetPool and PortPool objects, and the status
 * of those objects. It runs on the allocator's thread. Start at {@link ledger.pools.LivePools}.
 */
@NullMarked
package ledger.pools;

import org.jspecify.annotations.NullMarked;
