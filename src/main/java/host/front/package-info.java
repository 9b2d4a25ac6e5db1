/**
 * The API server front: a TCP relay with a switchable backend, held ports, a state file and a
 * control socket, and the client of that socket. A front's state is confined to its verticle's
 * event loop; files are handled on a worker.
 */
@NullMarked
package host.front;

import org.jspecify.annotations.NullMarked;
