/**
 * The process supervisor: what may run, and starting, watching, stopping and adopting it.
 *
 * <p>{@link host.process.SupervisorVerticle} does all of that on one worker thread, from the
 * records in the state directory. {@link host.process.Rules} is pure, and is used on any thread.
 */
@NullMarked
package host.process;

import org.jspecify.annotations.NullMarked;
