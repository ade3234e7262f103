package io.weir.lake.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.decision.Decision;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.BlockDirectory;
import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.LogStream;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.ByteParts;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a folder shows of a log is not always what a recovery keeps. */
class LogTailTest {
    private final MemoryStore store = new MemoryStore(true);
    private final Lake lake = new Lake(store);
    private final LogTail tail = new LogTail(new Lake(store), "t");
    private TopicOwner owner;
    private String chunk;

    @BeforeEach
    void publishOne() throws Exception {
        lake.runs().join(lake.runs().next("run", Instant.EPOCH));
        lake.topics().define("t", stored -> TopicDefinition.defaults("t").withPartitions(1));
        owner = claim();
        owner.append(List.of(message()), null).get();
        chunk = store.list(Layout.SHARED_LOGS).get(0).path();
    }

    private TopicOwner claim() throws IOException {
        return TopicOwner.claim(
                new OwnerContext(
                        lake,
                        1,
                        new NodeAddress("", "", 0),
                        Limits.DEFAULTS,
                        Duration.ofDays(1),
                        InstantSource.system(),
                        new InlineScheduler(false),
                        topic -> {}),
                lake.topics().latest("t").orElseThrow());
    }

    private static BatchBuilder message() {
        return new BatchBuilder(0, 0).add(null, Map.of(), "{}".getBytes(UTF_8));
    }

    private byte[] secondEntry() {
        ByteParts entry = EntryFormat.encode(
                        1, 1, new byte[0], List.of(message().build(1, 1)), 2, 0)
                .bytes();
        BlockDirectory directory = new BlockDirectory(
                1, 0, List.of(new BlockDirectory.Item(new LogStream("t", 1), 1, (int) entry.length())));
        return lake.sharedLogs()
                .named(store.folders(Layout.SHARED_LOGS).get(0))
                .encode(directory, entry.slices())
                .joined();
    }

    private static List<SegmentRange> offsets(List<LogSlice> slices) {
        return OffsetSet.of(slices.stream()
                        .flatMap(slice -> slice.offsets().stream())
                        .toList())
                .runs();
    }

    @Test
    void anEntryThatWasShownBeforeItsOwnerSyncedItOutlivesAPowerCut() throws Exception {
        store.appendUnsynced(chunk, secondEntry());

        assertThat(offsets(tail.toEnd())).containsExactly(new SegmentRange(0, 0, 1));
        store.cutPower();
        assertThat(claim().head().nextOffsets()).containsExactly(2);
    }

    @Test
    void halfAnEntryIsTheEnd() throws Exception {
        store.appendUnsynced(chunk, Arrays.copyOf(secondEntry(), 50));

        assertThat(offsets(tail.toEnd())).containsExactly(new SegmentRange(0, 0, 0));
    }

    @Test
    void whatAReplacedOwnerAppendsTooLateIsNeverShown() throws Exception {
        assertThat(offsets(tail.poll(10))).containsExactly(new SegmentRange(0, 0, 0));
        Decision last = lake.decisions("t").last().orElseThrow();
        lake.log("t").close(last.logs(), 0, entry -> {});
        store.appendUnsynced(chunk, secondEntry());

        assertThat(tail.poll(10)).isEmpty();
        lake.decisions("t")
                .decide(last.next().claim(1, last.door(), owner.head().mark()).build());
        assertThat(offsets(tail.toEnd())).containsExactly(new SegmentRange(0, 0, 0));
    }
}
