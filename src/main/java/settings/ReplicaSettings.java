package settings;

/** The {@code replicas} section. */
public record ReplicaSettings() {}
