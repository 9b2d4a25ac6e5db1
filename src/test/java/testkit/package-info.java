/**
 * Tests controllers against a real etcd and kube-apiserver. Add
 * {@code @ExtendWith(TenureExtension.class)} to a test class and take a {@link testkit.World}
 * parameter.
 */
@NullMarked
package testkit;

import org.jspecify.annotations.NullMarked;
