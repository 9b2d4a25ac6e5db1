/**
 * What passes between verticles: immutable messages on local event-bus addresses, and typed clients
 * for them. A client may be called from any thread and answers on the caller's context.
 */
@NullMarked
package bus;

import org.jspecify.annotations.NullMarked;
