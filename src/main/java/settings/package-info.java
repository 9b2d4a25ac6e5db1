/**
 * The configuration as immutable records, and how it is read and checked. Only {@link
 * settings.Settings#load} does I/O: call it before the event loops matter, or on a worker.
 */
@NullMarked
package settings;

import org.jspecify.annotations.NullMarked;
