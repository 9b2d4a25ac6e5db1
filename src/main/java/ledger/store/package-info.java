/** The ledger's pages as ConfigMaps: their format, and the calls that read and write them. */
@NullMarked
package ledger.store;

import org.jspecify.annotations.NullMarked;
