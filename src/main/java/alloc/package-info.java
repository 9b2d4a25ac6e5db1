/**
 * Who gets which subnet or port: pools, quota, cool-down, the waiting list and the ledger's pages.
 * Plain single-threaded logic with no I/O and no clock of its own. Start at {@code Allocator}.
 */
@NullMarked
package alloc;

import org.jspecify.annotations.NullMarked;
