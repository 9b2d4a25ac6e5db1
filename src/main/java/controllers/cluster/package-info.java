/** The Cluster controller. */
@NullMarked
package controllers.cluster;

import org.jspecify.annotations.NullMarked;
