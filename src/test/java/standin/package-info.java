/**
 * A strict stand-in for kcp with two shards, for tests only. It is a TLS front over a real
 * kube-apiserver of its own, which validates, detects conflicts and honours finalizers. It shares
 * no code with Tenure's client. Sockets are on one event loop; calls are handled on plain threads.
 */
@NullMarked
package standin;

import org.jspecify.annotations.NullMarked;
