package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Futures;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicSchemas;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

/**
 * Ends a topic, and frees its name. The chains of decisions and manifests go on, since their numbers are what fences a writer that
 * was paused. A removal that is cut short leaves an empty topic, and can be made again.
 */
final class TopicRemoval {
    private TopicRemoval() {}

    /** Returns how many files were left for it to retire. */
    static int run(OwnerContext context, TopicDefinition definition, long epoch) throws IOException {
        Lake lake = context.lake();
        String topic = definition.name();
        Decisions decisions = lake.decisions(topic);
        Decision end;
        do {
            Decision last = decisions.last().orElseThrow();
            if (last.epoch() != epoch) {
                throw new FencedException(Layout.privateTopic(topic));
            }
            decisions.finish(last);
            end = ending(context, topic, last);
        } while (!decisions.decide(end));
        // Those that joined while the files went. Under the later epoch, no save of the old owner brings one back.
        GroupStore<GroupState> groups = GroupStore.ofTopic(lake.store(), topic);
        for (GroupState group : groups.list()) {
            groups.drop(end.epoch(), group.name());
        }
        decisions.finish(end);
        decisions.trim(end);
        decisions.sweep(end);
        Futures.await(context.log().current().roll());
        context.log().purge();
        lake.store().deleteFolder(TopicSchemas.folder(topic));
        lake.topics().remove(topic, end.commit());
        if (decisions.chain().has(end.number() + 1)) {
            lake.topics().define(topic, stored -> stored == null ? definition : stored);
            throw new IOException("topic " + topic + " got a new owner while it was being removed");
        }
        lake.store().deleteFolder(Layout.iceberg(topic));
        lake.store().deleteFolder(Layout.erasures(topic));
        return requireNonNull(end.manifest()).retired().size();
    }

    /** A claim that passes over the uncommitted log, and whose manifest retires every file and has no offsets. */
    private static Decision ending(OwnerContext context, String topic, Decision last) throws IOException {
        Lake lake = context.lake();
        AtomicReference<LogMark> head = new AtomicReference<>(last.mark());
        GroupCommit shared = context.log().current();
        shared.release(topic);
        lake.log(topic)
                .close(
                        last.logs(),
                        last.mark().entries(),
                        entry -> head.updateAndGet(mark -> mark.after(entry)),
                        shared.log().name());
        LogMark closed = requireNonNull(head.get());
        LogMark start = new LogMark(closed.entries(), 0, closed.bytes(), closed.timeMicros());
        Map<Boolean, List<String>> areMerged = lake.inventory(topic).latest().list(all -> true).stream()
                .map(KeptFile::path)
                .collect(Collectors.partitioningBy(path -> path.startsWith(Layout.MERGED)));
        Manifest manifest = new Manifest(
                topic,
                last.commit() + 1,
                context.clock().instant(),
                List.of(),
                List.of(),
                List.of(),
                requireNonNull(areMerged.get(false)),
                null,
                List.of(),
                areMerged.get(true),
                null,
                last.summary() == 0 ? null : last.summary(),
                null,
                null);
        return last.next()
                .mark(start)
                .claim(context.run(), context.door(), start, shared.log().name())
                .receipts(List.of(), List.of())
                .repaired(last.damage())
                .commit(manifest, Map.of())
                .build();
    }
}
