/** Works out the bodies of a run's writes, and whether one is needed. It does no I/O. */
@NullMarked
package runtime.engine.patch;

import org.jspecify.annotations.NullMarked;
