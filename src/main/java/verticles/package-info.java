/**
 * API: {@link verticles.Tenure}, the entry point for the command and for embedding. The rest is its
 * wiring, which runs on Tenure's own event loop.
 */
@NullMarked
package verticles;

import org.jspecify.annotations.NullMarked;
