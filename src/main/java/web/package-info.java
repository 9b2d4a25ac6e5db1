/** The read-only HTTP routes: probes, metrics and the live page. They run on one event loop. */
@NullMarked
package web;

import org.jspecify.annotations.NullMarked;
