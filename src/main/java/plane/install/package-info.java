/**
 * Installs Tenure's kinds and roles on either provider, and onboards workspaces. Every call blocks
 * its caller's thread, which is never an event loop.
 */
@NullMarked
package plane.install;

import org.jspecify.annotations.NullMarked;
