package settings;

import java.util.Map;

/** The {@code childApplication} section. */
public record ChildApplicationSettings(Map<PathPattern, PathPattern> coreRoots) {}
