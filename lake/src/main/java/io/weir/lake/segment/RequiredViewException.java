package io.weir.lake.segment;

/** A required view failed, so its topic cannot commit. */
public final class RequiredViewException extends Exception {
    private static final long serialVersionUID = 1L;

    private final String view;
    private final long offset;

    public RequiredViewException(String view, long offset, String cause) {
        super(cause);
        this.view = view;
        this.offset = offset;
    }

    public String view() {
        return view;
    }

    public long offset() {
        return offset;
    }
}
