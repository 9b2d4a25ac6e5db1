package api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import org.jspecify.annotations.Nullable;

/** Names the Cluster that a lease is for. */
public record ClusterRef(
    @JsonPropertyDescription("The Cluster's API group. Informational.") @Nullable String group,
    @JsonPropertyDescription("Usually Cluster. Informational.") @Nullable String kind,
    @JsonPropertyDescription("The Cluster's name: at most 253 characters, no slash.")
        @Pattern(Forms.KEY_PART)
        @Nullable String name,
    @JsonPropertyDescription("If set, the path of the lease's own workspace.")
        @Nullable String workspace) {}
