/**
 * Who gets which value: pools, quota, cool-down and the waiting list. It is single-threaded logic
 * with no I/O and no clock of its own. Start at {@link alloc.policy.Chooser}.
 */
@NullMarked
package alloc.policy;

import org.jspecify.annotations.NullMarked;
