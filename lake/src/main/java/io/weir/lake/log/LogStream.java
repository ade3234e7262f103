package io.weir.lake.log;

/** The entries that one owner of a topic writes. They are numbered by the topic, whichever shared log carries them. */
public record LogStream(String topic, long epoch) {}
