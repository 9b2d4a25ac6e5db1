/** The ChildApplication controller. */
@NullMarked
package controllers.childapplication;

import org.jspecify.annotations.NullMarked;
