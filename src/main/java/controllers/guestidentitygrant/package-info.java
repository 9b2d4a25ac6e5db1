/**
 * Writes each GuestIdentityGrant's status from the outcomes on the event bus, on its event loop.
 */
@NullMarked
package controllers.guestidentitygrant;

import org.jspecify.annotations.NullMarked;
