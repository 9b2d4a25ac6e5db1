/**
 * What the host-bound controllers share: how a spec's field is checked, and how a failure reaches
 * status. Both are immutable and used on any thread.
 */
@NullMarked
package host;

import org.jspecify.annotations.NullMarked;
