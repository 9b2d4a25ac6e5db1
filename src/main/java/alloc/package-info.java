/**
 * API: what a lease asks for, and why it may be refused. All types are immutable. The subpackages
 * are internal.
 */
@NullMarked
package alloc;

import org.jspecify.annotations.NullMarked;
