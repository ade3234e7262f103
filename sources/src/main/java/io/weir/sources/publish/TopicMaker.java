package io.weir.sources.publish;

import io.weir.lake.owner.RefusedException;

/** Makes a topic with the defaults, unless it exists. It may wait for the lake. */
public interface TopicMaker {
    void make(String topic) throws RefusedException;
}
