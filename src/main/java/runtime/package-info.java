/**
 * The controller runtime: caches, a queue that is fair between workspaces, and the run of one key.
 * Each controller is one verticle, and everything it is given calls back on that verticle's event
 * loop, so a controller's own state needs no locks and nothing in it may block. Start at {@link
 * runtime.ControllerBuilder}.
 */
@NullMarked
package runtime;

import org.jspecify.annotations.NullMarked;
