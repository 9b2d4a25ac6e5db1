/**
 * API: host-side leases, and what Tenure publishes on the event bus. Messages are immutable. A
 * client may be called from any thread and answers on the caller's context.
 */
@NullMarked
package bus;

import org.jspecify.annotations.NullMarked;
