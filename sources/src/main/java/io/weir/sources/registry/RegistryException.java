package io.weir.sources.registry;

/** A request that a registry refuses. */
public final class RegistryException extends Exception {
    private static final long serialVersionUID = 1L;

    private final Code code;

    public RegistryException(Code code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    public Code code() {
        return code;
    }

    /** With the numbers that Confluent's clients know. The first three digits are the HTTP status. */
    public enum Code {
        FORBIDDEN(40301),
        SUBJECT_NOT_FOUND(40401),
        VERSION_NOT_FOUND(40402),
        SCHEMA_NOT_FOUND(40403),
        SUBJECT_ALREADY_DELETED(40404),
        SUBJECT_NOT_DELETED(40405),
        VERSION_ALREADY_DELETED(40406),
        VERSION_NOT_DELETED(40407),
        LEVEL_NOT_SET(40408),
        INCOMPATIBLE(409),
        INVALID_SCHEMA(42201),
        INVALID_VERSION(42202),
        INVALID_LEVEL(42203),
        NOT_PERMITTED(42205),
        STILL_REFERENCED(42206),
        INVALID_SUBJECT(42208);

        public final int number;

        Code(int number) {
            this.number = number;
        }

        public int status() {
            return number < 1000 ? number : number / 100;
        }
    }
}
