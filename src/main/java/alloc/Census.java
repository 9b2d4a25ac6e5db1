package alloc;

import java.util.List;
import java.util.Set;

/**
 * The leases that exist, as a start or a newly gained share of workspaces finds them.
 *
 * @param ours those that this replica now answers for
 * @param others those of other replicas, whose claims are only withheld
 * @param mirrors each mirror, as the ask of its host-side lease with the mirror's value shown
 * @param absent the uids of records that a complete list has proven gone
 */
public record Census(List<Ask> ours, List<Ask> others, List<Ask> mirrors, Set<String> absent) {}
