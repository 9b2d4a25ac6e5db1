/**
 * The ledger's records, filed in pages, and their two-phase commit. It is single-threaded logic
 * with no I/O. Start at {@link alloc.pages.PageSet}.
 */
@NullMarked
package alloc.pages;

import org.jspecify.annotations.NullMarked;
