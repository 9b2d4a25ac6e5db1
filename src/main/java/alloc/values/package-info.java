/**
 * Blocks of addresses and ports, and the indexes over them. A block is immutable, and an index is
 * confined to the allocator's thread.
 */
@NullMarked
package alloc.values;

import org.jspecify.annotations.NullMarked;
