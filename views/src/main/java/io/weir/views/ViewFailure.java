package io.weir.views;

/** A view gives up on a segment for a reason that its policy foresees. */
final class ViewFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final long offset;

    ViewFailure(long offset, String cause) {
        super(cause, null, false, false);
        this.offset = offset;
    }

    long offset() {
        return offset;
    }
}
