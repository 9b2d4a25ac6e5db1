/**
 * Tenure's own controllers, a folder each. They use only the runtime's public API, and each runs on
 * its own verticle's event loop.
 */
@NullMarked
package controllers;

import org.jspecify.annotations.NullMarked;
