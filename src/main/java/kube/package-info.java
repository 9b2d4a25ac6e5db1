/**
 * The one API client, shared lists and watches, and the providers that say what a workspace is.
 * Watches run on one event loop and hand immutable objects to each subscriber on its own context. A
 * call may be made from any context and answers on it.
 */
@NullMarked
package kube;

import org.jspecify.annotations.NullMarked;
