/**
 * Runs each OpenBaoServer and applies its workspace's grants. All state here is confined to the
 * controller's event loop.
 */
@NullMarked
package controllers.openbaoserver;

import org.jspecify.annotations.NullMarked;
