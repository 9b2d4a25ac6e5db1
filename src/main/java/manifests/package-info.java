/**
 * API: generates what an application's controllers need installed. It may block, so call it from a
 * command or a test, and never on an event loop.
 */
@NullMarked
package manifests;

import org.jspecify.annotations.NullMarked;
