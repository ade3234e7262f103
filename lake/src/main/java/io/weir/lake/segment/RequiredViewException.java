package io.weir.lake.segment;

/** A required view failed, so its topic cannot commit. */
public final class RequiredViewException extends Exception {
    private static final long serialVersionUID = 1L;

    private final String view;
    private final long offset;
    private final String storable;

    /** @param storable the cause with nothing quoted from the message */
    public RequiredViewException(String view, long offset, String cause, String storable) {
        super(cause);
        this.storable = storable;
        this.view = view;
        this.offset = offset;
    }

    public String view() {
        return view;
    }

    /** For a manifest, which no erasure can change. */
    public String storable() {
        return storable;
    }

    public long offset() {
        return offset;
    }
}
