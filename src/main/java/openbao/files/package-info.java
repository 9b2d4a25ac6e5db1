/**
 * A server's directory: its journal, certificates and config. Whatever returns a {@code Uni} is
 * called on the controller's event loop and works on a worker; the rest blocks.
 */
@NullMarked
package openbao.files;

import org.jspecify.annotations.NullMarked;
