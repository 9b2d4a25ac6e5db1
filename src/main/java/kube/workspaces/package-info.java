/**
 * Says what a workspace is, and shares one watch of each kind among all who read it. Subscribers
 * get immutable objects on their own contexts. Start at {@link kube.workspaces.Kube}.
 */
@NullMarked
package kube.workspaces;

import org.jspecify.annotations.NullMarked;
