/**
 * Checks the specs of servers and guests, and turns them into immutable values. Only {@link
 * openbao.spec.SpecReader#read} blocks; the rest is pure.
 */
@NullMarked
package openbao.spec;

import org.jspecify.annotations.NullMarked;
