/**
 * The HostProcess controller, on its own event loop. It tells the supervisor which objects exist
 * and copies its answers into status; what runs is decided in {@link host.process}.
 */
@NullMarked
package controllers.hostprocess;

import org.jspecify.annotations.NullMarked;
