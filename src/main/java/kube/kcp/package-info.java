/**
 * The provider for kcp: endpoints, bindings, and the proof of each workspace's path. Its state is
 * confined to the watches' event loop, and other threads read published copies. Start at {@link
 * kube.kcp.KcpProvider}.
 */
@NullMarked
package kube.kcp;

import org.jspecify.annotations.NullMarked;
