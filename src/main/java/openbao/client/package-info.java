/** Requests to one OpenBao server. They are sent and answered on the caller's event loop. */
@NullMarked
package openbao.client;

import org.jspecify.annotations.NullMarked;
