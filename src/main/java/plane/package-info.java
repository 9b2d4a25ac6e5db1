/**
 * A control plane on this machine, and an administrator's client, for the commands and the test
 * kit. Everything here blocks, so no event loop may call it.
 */
@NullMarked
package plane;

import org.jspecify.annotations.NullMarked;
