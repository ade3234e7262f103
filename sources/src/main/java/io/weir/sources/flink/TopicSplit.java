package io.weir.sources.flink;

import org.apache.flink.api.connector.source.SourceSplit;

/** A topic, given to one reader to own on behalf of a run. */
public record TopicSplit(String topic, long run) implements SourceSplit {
    @Override
    public String splitId() {
        return topic;
    }
}
