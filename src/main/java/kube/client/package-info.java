/**
 * The one HTTP client of API servers, its credentials, and the scanner that cuts objects out of an
 * answer. A call may be made from any context and answers on it.
 */
@NullMarked
package kube.client;

import org.jspecify.annotations.NullMarked;
