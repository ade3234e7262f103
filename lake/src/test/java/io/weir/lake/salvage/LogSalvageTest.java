package io.weir.lake.salvage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Damage;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.Receipt;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A new owner's start on a log that was harmed after its last owner was killed. */
class LogSalvageTest {
    private static final int PARTITIONS = 3;
    private static final int ENTRIES = 3;
    private static final int PER_BATCH = 2;
    private static final int DIRECTORY_BYTES = 47;

    /** By partition and offset. */
    private final Map<String, String> acknowledged = new TreeMap<>();

    private MemoryStore store;

    private TopicOwner claim() throws IOException {
        Lake lake = new Lake(store);
        return TopicOwner.claim(
                new OwnerContext(
                        lake,
                        1,
                        new NodeAddress("", "", 0),
                        Limits.DEFAULTS,
                        Duration.ofHours(1),
                        () -> Instant.ofEpochSecond(1000),
                        new InlineScheduler(false),
                        topic -> {}),
                lake.topics()
                        .define("t", stored -> TopicDefinition.defaults("t").withPartitions(PARTITIONS)));
    }

    private static AppendResult publish(TopicOwner owner, int entry, int... partitions) throws RefusedException {
        List<BatchBuilder> batches = IntStream.of(partitions)
                .mapToObj(partition -> {
                    BatchBuilder batch = new BatchBuilder(partition, 0);
                    IntStream.range(0, PER_BATCH)
                            .forEach(n -> batch.add(null, Map.of(), ("m" + entry + partition + n).getBytes(UTF_8)));
                    return batch;
                })
                .toList();
        return owner.append(batches, new Receipt("p", entry, 1, entry, new BitSet(), 0))
                .join();
    }

    private void publishAll(boolean folder) throws Exception {
        store = new MemoryStore(folder);
        TopicOwner owner = claim();
        for (int entry = 0; entry < ENTRIES; entry++) {
            publish(owner, entry, 0, 1, 2);
        }
        acknowledged.putAll(replay(owner));
    }

    /** A blank is left out. */
    private static Map<String, String> replay(TopicOwner owner) {
        Map<String, String> messages = new TreeMap<>();
        for (int idle = 0; idle < 2; ) {
            List<TopicBatch> entry = owner.poll();
            idle = entry.isEmpty() ? idle + 1 : 0;
            for (TopicBatch batch : entry) {
                for (Frames frames = batch.batch().frames(); frames.nextKept(); ) {
                    messages.put(
                            batch.batch().partition() + "@" + frames.offset(), new String(frames.copyPayload(), UTF_8));
                }
            }
        }
        return messages;
    }

    private String chunk(int firstEntry) {
        return Layout.SHARED_LOGS + "/" + store.folders(Layout.SHARED_LOGS).get(0) + "/" + Layout.padded(firstEntry)
                + ".log";
    }

    private Damage damage() throws IOException {
        List<Damage> all = new Lake(store).decisions("t").last().orElseThrow().damage();
        assertThat(all).hasSize(1);
        return all.get(0);
    }

    /** Whether it reports no damage, in which case it must have every message. */
    private boolean isUnharmed(TopicOwner owner) throws IOException {
        boolean silent =
                new Lake(store).decisions("t").last().orElseThrow().damage().isEmpty();
        if (silent) {
            assertThat(replay(owner)).isEqualTo(acknowledged);
        }
        return silent;
    }

    /** Returns how many messages are lost. Each is named, nothing else has changed, and no offset is free again. */
    private int assertAccountedFor(TopicOwner owner) throws IOException {
        Map<String, String> found = replay(owner);
        OffsetSet lost = new OffsetSet();
        damage().lost().forEach(lost::add);
        assertThat(acknowledged.entrySet()).containsAll(found.entrySet());
        for (String place : acknowledged.keySet()) {
            int partition = Integer.parseInt(place.split("@")[0]);
            long offset = Long.parseLong(place.split("@")[1]);
            assertThat(lost.contains(new SegmentRange(partition, offset, offset)))
                    .as(place)
                    .isEqualTo(!found.containsKey(place));
            assertThat(owner.head().nextOffsets()[partition]).isGreaterThan(offset);
        }
        return acknowledged.size() - found.size();
    }

    @ParameterizedTest(name = "in a folder: {0}")
    @ValueSource(booleans = {true, false})
    void anyFlippedBitLosesAtMostItsOwnMessageAndNoReceipt(boolean folder) throws Exception {
        publishAll(folder);
        Map<String, byte[]> sound = new TreeMap<>();
        store.list("_weir")
                .forEach(file -> sound.put(file.path(), store.read(file.path()).orElseThrow()));
        int[] outcomes = new int[2];
        int inDirectories = 0;
        for (String path :
                sound.keySet().stream().filter(path -> path.endsWith(".log")).toList()) {
            for (int at = 0; at < sound.get(path).length; at++) {
                store.empty();
                sound.forEach(store::put);
                byte[] damaged = sound.get(path).clone();
                damaged[at] ^= (byte) (1 << at % 7);
                store.put(path, damaged);

                TopicOwner owner = claim();
                if (isUnharmed(owner)) {
                    inDirectories++;
                    continue;
                }
                outcomes[assertAccountedFor(owner)]++;
                assertThat(owner.head().nextOffsets()).as("byte %d", at).containsOnly(ENTRIES * PER_BATCH);
                assertThat(store.list(Layout.aside("t"))).hasSize(1);
                for (int entry = 0; entry < ENTRIES; entry++) {
                    assertThat(publish(owner, entry, 0, 1, 2)).isInstanceOf(AppendResult.Duplicate.class);
                }
            }
        }
        assertThat(inDirectories).isEqualTo(ENTRIES * 2 * DIRECTORY_BYTES);
        assertThat(outcomes[1]).isEqualTo(acknowledged.size() * (Frames.OVERHEAD + 4));
    }

    @Test
    void noOffsetIsGivenTwiceWhereverABlockIsOverwritten() throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 1500; round++) {
            publishAll(true);
            byte[] sound = store.read(chunk(0)).orElseThrow();
            byte[] damaged = sound.clone();
            int start = random.nextInt(damaged.length);
            boolean zeros = random.nextBoolean();
            for (int at = start; at < Math.min(damaged.length, start + 2 + round % 300); at++) {
                damaged[at] = zeros ? 0 : (byte) random.nextInt();
            }
            store.put(chunk(0), damaged);

            if (!Arrays.equals(sound, damaged)) {
                TopicOwner owner = claim();
                assertThatCode(() -> {
                            if (!isUnharmed(owner)) {
                                assertAccountedFor(owner);
                            }
                        })
                        .as("round %d, from byte %d", round, start)
                        .doesNotThrowAnyException();
            }
        }
    }

    @Test
    void aMissingFileIsSizedByTheEntryAfterItAndItsProducerMayGoOn() throws Exception {
        store = new MemoryStore(false);
        TopicOwner first = claim();
        publish(first, 0, 2);
        publish(first, 1, 0, 1);
        first.append(List.of(new BatchBuilder(0, 0).add(null, Map.of(), new byte[1])), null);
        acknowledged.putAll(replay(first));
        store.delete(chunk(1));

        TopicOwner second = claim();

        assertThat(assertAccountedFor(second)).isEqualTo(4);
        assertThat(damage().summary().toString())
                .contains(
                        "log entry 1 is missing; partitions {1, 2} were each moved on by 2",
                        "lost: offsets 0 to 1 of partition 0, offsets 0 to 1 of partition 1");
        assertThat(publish(second, 2, 0)).isInstanceOf(AppendResult.Stored.class);
    }

    @Test
    void aMissingLastFileIsKnownFromAGroupThatSawIt() throws Exception {
        publishAll(false);
        GroupStore.ofTopic(store, "t")
                .save(
                        1,
                        new GroupState(
                                "g",
                                GroupState.Policy.NONE,
                                Collections.nCopies(PARTITIONS, GroupState.Progress.at(6))));
        store.delete(chunk(ENTRIES - 1));

        assertThat(assertAccountedFor(claim())).isEqualTo(PARTITIONS * PER_BATCH);
    }

    @Test
    void anEntryThatIsCutShortIsDroppedQuietly() throws Exception {
        publishAll(true);
        byte[] whole = store.read(chunk(0)).orElseThrow();
        for (int length = whole.length / ENTRIES * 2 + 1; length < whole.length; length++) {
            publishAll(true);
            store.put(chunk(0), Arrays.copyOf(store.read(chunk(0)).orElseThrow(), length));

            assertThat(claim().head().nextOffsets()).containsOnly(4);
            assertThat(new Lake(store).decisions("t").last().orElseThrow().damage())
                    .isEmpty();
        }
    }
}
