package io.weir.cli;

/** Ends a command with one line on standard error. */
public final class CommandFailure extends RuntimeException {
    /** The command could not do all of its work. */
    public static final int FAILED = 1;

    /** The call or the configuration is wrong. */
    public static final int MISUSED = 2;

    private static final long serialVersionUID = 1;

    private final int exitCode;

    public CommandFailure(int exitCode, String message) {
        super(message);
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }
}
