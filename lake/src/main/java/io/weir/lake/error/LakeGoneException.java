package io.weir.lake.error;

import java.io.IOException;
import java.net.URI;

/** What is at the lake's place is not the lake that this job joined. Work goes on if that one comes back. */
public final class LakeGoneException extends IOException {
    private static final long serialVersionUID = 1L;

    public LakeGoneException(URI lake) {
        super("the lake " + lake + " has vanished or been replaced: it was deleted, or its disk is not mounted."
                + " Bring it back, or submit the job again to use what is there now");
    }
}
