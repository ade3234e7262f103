package io.weir.views;

/** A view gives up on a segment for a reason that its policy foresees. */
final class ViewFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final long offset;

    private final String storable;

    ViewFailure(long offset, String cause) {
        this(offset, cause, cause);
    }

    /** @param storable the cause with nothing quoted from the message */
    ViewFailure(long offset, String cause, String storable) {
        super(cause, null, false, false);
        this.storable = storable;
        this.offset = offset;
    }

    String storable() {
        return storable;
    }

    long offset() {
        return offset;
    }
}
