/**
 * Squares the ledger with the leases after a loss or a restore: grants that the ledger lacks, and
 * records whose lease is gone. Single-threaded logic with no I/O.
 */
@NullMarked
package alloc.recovery;

import org.jspecify.annotations.NullMarked;
