package settings;

/**
 * A setting that is written as one word. The type has a {@code static parse(String)} that throws
 * {@link SettingsException}, and its {@code toString} is the inverse.
 */
interface Scalar {}
