/**
 * Decides each lease, from the pages, the policy and recovery. It is single-threaded logic with no
 * I/O and no clock of its own. Start at {@link alloc.engine.Allocator}.
 */
@NullMarked
package alloc.engine;

import org.jspecify.annotations.NullMarked;
