/** Says which key runs next, and when a key runs again. It does no I/O and reads no clock. */
@NullMarked
package runtime.engine.queue;

import org.jspecify.annotations.NullMarked;
