package io.weir.lake.log;

import io.weir.lake.error.CorruptLakeException;

/** The log lacks something that it once held. A salvage can make it whole again. */
public final class DamagedLogException extends CorruptLakeException {
    private static final long serialVersionUID = 1L;

    public DamagedLogException(String path, String problem) {
        super(path, problem);
    }
}
