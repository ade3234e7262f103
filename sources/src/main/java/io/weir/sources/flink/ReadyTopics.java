package io.weir.sources.flink;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The topics that may have something to emit, first come first served, so that a busy one starves no other. */
final class ReadyTopics {
    private final Set<String> topics = new LinkedHashSet<>();
    private @Nullable CompletableFuture<Void> awaited;

    void add(String topic) {
        CompletableFuture<Void> waiting;
        synchronized (this) {
            topics.add(topic);
            waiting = awaited;
            awaited = null;
        }
        if (waiting != null) {
            waiting.complete(null);
        }
    }

    synchronized @Nullable String poll() {
        Iterator<String> oldest = topics.iterator();
        if (!oldest.hasNext()) {
            return null;
        }
        String topic = oldest.next();
        oldest.remove();
        return topic;
    }

    synchronized CompletableFuture<Void> whenAny() {
        if (!topics.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        if (awaited == null) {
            awaited = new CompletableFuture<>();
        }
        return awaited;
    }
}
