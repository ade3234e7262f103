package io.weir.upkeep;

import java.io.IOException;

/** What an erasure needs of the process that owns its topic. */
public interface UpkeepHost {
    /** Has the job commit now, if this process can. It does not block. */
    void commitSoon();

    /** Returns once no subscriber can be given a message of the topic that was read before. */
    void forgetDeliveries(String topic) throws IOException;
}
