/**
 * API: how objects, kinds and workspaces are named, and how a call of the API server fails. All
 * types are immutable and safe from any thread. The subpackages are internal.
 */
@NullMarked
package kube;

import org.jspecify.annotations.NullMarked;
