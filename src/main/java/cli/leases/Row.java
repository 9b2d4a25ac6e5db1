package cli.leases;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One allocation as a file gives it, not checked yet. Empty means unset.
 *
 * @param place where it stands in the file, such as {@code line 7}
 * @param name its lease's name; empty for a host-side lease
 * @param holderRef the reference's key, which a lease that holds the value shows in its status
 * @param since when it was granted; null if that is not known
 * @param fault what was found wrong while reading it
 */
public record Row(
    String place,
    String workspace,
    String name,
    String value,
    String pool,
    String cluster,
    String purpose,
    String parent,
    String holderRef,
    @Nullable Instant since,
    String fault) {}
