/**
 * Keeps each Cluster's {@code status.front} true to the front and the port ledger. All of it runs
 * on the controller's event loop.
 */
@NullMarked
package controllers.cluster;

import org.jspecify.annotations.NullMarked;
