/** The controller of PoolView, which shows a tenant the pools that are open to it. */
@NullMarked
package controllers.poolview;

import org.jspecify.annotations.NullMarked;
