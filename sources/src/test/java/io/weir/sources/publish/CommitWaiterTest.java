package io.weir.sources.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.api.v1.AwaitCommitRequest;
import io.weir.api.v1.AwaitCommitResponse;
import io.weir.api.v1.TopicServiceGrpc;
import io.weir.lake.Limits;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Hold;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.task.Scheduler;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CommitWaiterTest {
    @AutoClose
    private final PublishedTopic topic = new PublishedTopic(PublishedTopic.bytes(), Limits.DEFAULTS);

    CommitWaiterTest() throws IOException {}

    @Test
    void aTopicWithNothingToCommitAnswersAtOnce() throws Exception {
        Future<AwaitCommitResponse> answer = await("t");

        assertThat(answer).isDone();
        assertThat(answer.get())
                .isEqualTo(AwaitCommitResponse.newBuilder().addNextOffsets(0).build());
    }

    @Test
    void waitsForWhatWasAcknowledgedBeforeTheCallAndForNothingLater() throws Exception {
        publish();
        Future<AwaitCommitResponse> answer = await("t");
        List<TopicBatch> before = topic.takeBatches();
        publish();
        assertThat(answer).isNotDone();

        try (Stager stager = new Stager(topic.lake(), TableFiles::new, 1 << 20);
                Committer committer = new Committer(
                        topic.lake(),
                        Scheduler.threads("test-commit"),
                        InstantSource.system(),
                        Duration.ofHours(1),
                        name -> {})) {
            for (TopicBatch batch : before) {
                stager.write(batch);
            }
            stager.seal().forEach(committer::submit);

            assertThat(answer.get())
                    .isEqualTo(AwaitCommitResponse.newBuilder()
                            .setCommit(1)
                            .addNextOffsets(1)
                            .build());
        }
    }

    @Test
    void aHoldOfThisEpochEndsTheWaitAndAnEarlierOneDoesNot() throws Exception {
        publish();
        long epoch = topic.owner().epoch();
        topic.lake().decisions("t").save(new Hold(epoch - 1, "totals", 0, 0, "overflow"));
        Future<AwaitCommitResponse> earlier = await("t");
        assertThat(earlier).isNotDone();
        earlier.cancel(true);

        topic.lake().decisions("t").save(new Hold(epoch, "totals", 0, 0, "overflow"));

        assertThatThrownBy(await("t")::get)
                .hasMessageContaining("FAILED_PRECONDITION: topic t is held: its required view totals");
    }

    @Test
    void anUnknownTopicIsNotFound() {
        assertThatThrownBy(await("u")::get).hasMessageContaining("NOT_FOUND");
    }

    private void publish() throws RefusedException {
        topic.owner()
                .append(List.of(new BatchBuilder(0, 0).add(null, Map.of(), new byte[1])), null)
                .join();
    }

    private Future<AwaitCommitResponse> await(String name) {
        return TopicServiceGrpc.newFutureStub(topic.channel())
                .awaitCommit(AwaitCommitRequest.newBuilder().setTopic(name).build());
    }
}
