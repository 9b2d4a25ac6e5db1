/**
 * The meters. Any verticle writes them, and scrapes and the web routes read from other threads,
 * each under a lock that is held for no more than a copy.
 */
@NullMarked
package metrics;

import org.jspecify.annotations.NullMarked;
