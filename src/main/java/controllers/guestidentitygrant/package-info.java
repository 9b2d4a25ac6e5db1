/** The GuestIdentityGrant controller. */
@NullMarked
package controllers.guestidentitygrant;

import org.jspecify.annotations.NullMarked;
