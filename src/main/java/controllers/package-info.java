/**
 * Tenure's own controllers, a folder each. They are written with the runtime's API, and each runs
 * on its own verticle's event loop. Some also reach past their workspaces through {@link
 * controllers.Wiring}, which an application's controller cannot.
 */
@NullMarked
package controllers;

import org.jspecify.annotations.NullMarked;
