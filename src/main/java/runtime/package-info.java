/**
 * API: what a controller is written with. Each controller is one verticle, and everything it is
 * given calls back on that verticle's event loop, so a controller's own state needs no locks and
 * nothing in it may block. Start at {@link runtime.ControllerBuilder}.
 */
@NullMarked
package runtime;

import org.jspecify.annotations.NullMarked;
