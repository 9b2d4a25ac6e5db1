/**
 * Reports on child applications. {@code Caches} observes, {@code Decision} decides without I/O, and
 * {@code Interests} turns each change into the applications that read it. All state is confined to
 * the controller's event loop.
 */
@NullMarked
package controllers.childapplication;

import org.jspecify.annotations.NullMarked;
