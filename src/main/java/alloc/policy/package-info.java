/**
 * Who gets which value: pools, quota, cool-down, the waiting list and recovery. It is
 * single-threaded logic with no I/O and no clock of its own. Start at {@link
 * alloc.policy.Allocator}.
 */
@NullMarked
package alloc.policy;

import org.jspecify.annotations.NullMarked;
