/** Snapshots of a server: their content, their encryption and their folder. All of it blocks. */
@NullMarked
package openbao.snapshot;

import org.jspecify.annotations.NullMarked;
