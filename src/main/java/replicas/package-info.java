/**
 * Which replica serves which workspaces, and which holds the state directory, agreed through
 * coordination Leases. It runs on the watches' event loop, and an {@link replicas.Ownership} may be
 * read from any thread.
 */
@NullMarked
package replicas;

import org.jspecify.annotations.NullMarked;
