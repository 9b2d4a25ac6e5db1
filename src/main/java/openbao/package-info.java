/**
 * Speaks to OpenBao: checks specs, keeps a server's files and certificates, opens it and syncs its
 * configuration. Requests run on the caller's event loop; methods that say they block run on a
 * worker.
 */
@NullMarked
package openbao;

import org.jspecify.annotations.NullMarked;
