/**
 * What Tenure does on the machine that holds the state directory. Everything directly in this
 * package blocks, so it is called on a worker.
 */
@NullMarked
package host;

import org.jspecify.annotations.NullMarked;
