/**
 * Each controller's past runs, in bounded memory. The lock of the controller's meters guards them.
 */
@NullMarked
package metrics.history;

import org.jspecify.annotations.NullMarked;
