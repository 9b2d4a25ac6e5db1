/**
 * Runs a controller: its caches, a queue that is fair between workspaces, and the run of one key.
 * All state is confined to the controller's event loop. Start at {@link
 * runtime.engine.ControllerVerticle}.
 */
@NullMarked
package runtime.engine;

import org.jspecify.annotations.NullMarked;
