/**
 * Changes a running server: initialises and unseals it, and brings its configuration to what is
 * declared. All of it runs on the controller's event loop.
 */
@NullMarked
package openbao.sync;

import org.jspecify.annotations.NullMarked;
