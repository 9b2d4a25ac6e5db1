/** The meters, and the history of runs. Written from any verticle, read by the web routes. */
@NullMarked
package metrics;

import org.jspecify.annotations.NullMarked;
