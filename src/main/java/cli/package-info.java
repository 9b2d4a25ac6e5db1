/** The {@code tenure} command. It runs on the main thread, which may block, and owns its Vert.x. */
@NullMarked
package cli;

import org.jspecify.annotations.NullMarked;
