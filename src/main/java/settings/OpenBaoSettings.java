package settings;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The {@code openbao} section. */
public record OpenBaoSettings(@Nullable Path executable) {}
