package io.weir.views.yaml;

/** A mistake in a configuration or view file. The message starts with the file and line, and is for the user. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ConfigException(String message) {
        super(message);
    }
}
