/**
 * Lists and watches that mirror one collection at each endpoint, within the cache budget. They run
 * on the one event loop of {@link kube.watch.Watches}.
 */
@NullMarked
package kube.watch;

import org.jspecify.annotations.NullMarked;
