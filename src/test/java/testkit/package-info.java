/**
 * Tests controllers against a real etcd and kube-apiserver, and against kcp if that is on PATH.
 * Mark a test with {@link testkit.TenureTest} and take a {@link testkit.World} parameter. Those
 * two, {@link testkit.TenureExtension} and {@link testkit.TestClock} are the kit's API.
 */
@NullMarked
package testkit;

import org.jspecify.annotations.NullMarked;
