/**
 * Carries messages between verticles, by reference, on local event-bus addresses. A client may be
 * called from any thread and answers on the caller's context.
 */
@NullMarked
package bus.transport;

import org.jspecify.annotations.NullMarked;
