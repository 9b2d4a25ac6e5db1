package alloc.recovery;

import alloc.pages.LeaseRecord;
import alloc.policy.LeaseRequest;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The leases that exist, as a start, a gain of workspaces or a relist finds them. It comes from a
 * cache, so it raises suspicion and proves nothing.
 *
 * @param leases those in scope
 * @param unplaced those whose workspace's path, and so whose scope, is not known yet
 * @param mirrors each mirror, as the request of its host-side lease with the mirror's value shown
 * @param uids every object's, also of those that are in no list
 * @param inScope whether a record's workspace is served by this Tenure at all
 * @param complete false while some shard's leases are unseen
 * @param guarded whether tenants are kept from writing status
 */
public record LiveLeases(
    List<LeaseRequest> leases,
    List<LeaseRequest> unplaced,
    List<LeaseRequest> mirrors,
    Set<String> uids,
    Predicate<LeaseRecord> inScope,
    boolean complete,
    boolean guarded) {}
