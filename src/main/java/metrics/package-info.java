/**
 * The meters, and the history of runs. Any verticle writes; scrapes and the web routes read from
 * other threads, so this package alone has locks, each held for no more than a copy.
 */
@NullMarked
package metrics;

import org.jspecify.annotations.NullMarked;
