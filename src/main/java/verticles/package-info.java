/** Wiring only. {@link verticles.Tenure} is the entry point for the command and for embedding. */
@NullMarked
package verticles;

import org.jspecify.annotations.NullMarked;
