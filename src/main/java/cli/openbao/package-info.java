/**
 * What {@code tenure openbao} does in the state directory. It blocks, and changes nothing that a
 * running operator uses: that is left to the operator, through files that ask for it.
 */
@NullMarked
package cli.openbao;

import org.jspecify.annotations.NullMarked;
