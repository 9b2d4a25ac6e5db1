/**
 * Helpers that know nothing of Tenure's domain, for every other package. Whatever takes a {@code
 * Path} blocks, so call it on a worker.
 */
@NullMarked
package util;

import org.jspecify.annotations.NullMarked;
