package settings;

/** The {@code kcp} section. */
public record KcpSettings(@Default("root:socialweb-provider") PathPattern providerWorkspace) {}
