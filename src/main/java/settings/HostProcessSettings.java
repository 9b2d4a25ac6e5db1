package settings;

/** The {@code hostProcess} section. */
public record HostProcessSettings() {}
