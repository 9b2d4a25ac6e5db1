/**
 * Reads the settings' records from YAML, with the line of each mistake, and prints them. It keeps
 * no state.
 */
@NullMarked
package settings.text;

import org.jspecify.annotations.NullMarked;
