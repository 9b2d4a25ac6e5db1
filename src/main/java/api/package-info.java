/**
 * The kinds of {@code socialweb.computer/v1alpha1} as records. Data only: no I/O and no thread. The
 * CRDs and kcp schemas under {@code k8s/} are generated from them.
 */
@NullMarked
package api;

import org.jspecify.annotations.NullMarked;
