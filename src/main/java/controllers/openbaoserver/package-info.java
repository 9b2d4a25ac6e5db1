/** The OpenBaoServer controller. */
@NullMarked
package controllers.openbaoserver;

import org.jspecify.annotations.NullMarked;
