/**
 * Spans for the tracer that the Vert.x instance was built with. Without one, each hook is a check
 * for null. Any thread may call them.
 */
@NullMarked
package metrics.tracing;

import org.jspecify.annotations.NullMarked;
