/**
 * What the commands {@code pools}, {@code who} and {@code import} do. They work on the stored
 * ledger and need no replica, and they block the calling thread.
 */
@NullMarked
package cli.leases;

import org.jspecify.annotations.NullMarked;
