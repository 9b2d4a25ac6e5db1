package settings;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code front} section. */
public record FrontSettings(@Nullable Path socket, List<PathPattern> workspaces) {}
