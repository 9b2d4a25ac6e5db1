/** The one controller behind SubnetLease and PortLease, and the mirrors of host-side leases. */
@NullMarked
package controllers.lease;

import org.jspecify.annotations.NullMarked;
