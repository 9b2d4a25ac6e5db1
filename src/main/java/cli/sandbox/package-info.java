/**
 * A real local control plane, for {@code tenure sandbox} and for tests. Everything here blocks its
 * caller, so none of it belongs on an event loop.
 */
@NullMarked
package cli.sandbox;

import org.jspecify.annotations.NullMarked;
