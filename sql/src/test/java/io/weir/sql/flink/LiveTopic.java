package io.weir.sql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.FolderStore;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A topic with its real owner, writer and committer, which commits when the test says so. */
final class LiveTopic implements AutoCloseable {
    final Lake lake;
    final TopicOwner owner;
    volatile Instant now = Instant.parse("2026-03-01T10:00:00Z");
    private long written;

    /** Takes the YAML that stands under the topic's {@code views}. */
    LiveTopic(Path folder, String views) throws IOException {
        lake = new Lake(new FolderStore(folder));
        long run = lake.runs().join(lake.runs().next("run", now));
        owner = TopicOwner.claim(
                new OwnerContext(
                        lake,
                        run,
                        new NodeAddress("", "", 0),
                        Limits.DEFAULTS,
                        Duration.ofDays(1),
                        () -> now,
                        Scheduler.threads("test-log"),
                        name -> {}),
                declare(views));
    }

    TopicDefinition declare(String views) throws IOException {
        TopicDefinition declared = TopicDefinition.defaults("t")
                .withPartitions(2)
                .withTables(Tables.read(null, null, YamlNode.parse(Path.of("views.yaml"), views, Map.of()))
                        .toJson());
        return lake.topics().define("t", Tables.declaring(declared));
    }

    /** As one entry of the log, to the partitions in turn. */
    void publish(List<String> payloads) throws Exception {
        List<BatchBuilder> batches = List.of(new BatchBuilder(0, 0), new BatchBuilder(1, 0));
        for (int index = 0; index < payloads.size(); index++) {
            batches.get(index % 2)
                    .add(
                            index % 3 == 0 ? null : ("k" + index).getBytes(UTF_8),
                            index % 4 == 0 ? Map.of() : Map.of("via", "h" + index),
                            payloads.get(index).getBytes(UTF_8));
        }
        owner.append(batches.subList(0, Math.min(2, payloads.size())), null).get();
    }

    void commit() throws IOException {
        try (Stager stager = new Stager(lake, TableFiles::new, 1 << 20);
                Committer committer =
                        new Committer(lake, new InlineScheduler(false), () -> now, Duration.ofDays(1), topic -> {})) {
            while (written < owner.head().mark().entries()) {
                for (TopicBatch batch : owner.poll()) {
                    stager.write(batch);
                    written = batch.mark().entries();
                }
            }
            stager.seal().forEach(committer::submit);
        }
    }

    @Override
    public void close() {
        owner.close();
    }
}
