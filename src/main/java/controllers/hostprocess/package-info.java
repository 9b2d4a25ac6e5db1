/** The HostProcess controller. */
@NullMarked
package controllers.hostprocess;

import org.jspecify.annotations.NullMarked;
