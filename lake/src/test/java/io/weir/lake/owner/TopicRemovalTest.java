package io.weir.lake.owner;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.topic.TopicDefinition;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopicRemovalTest {
    @Test
    void aGroupThatIsSavedDuringARemovalDoesNotOutliveTheTopic() throws Exception {
        Lake lake = new Lake(new MemoryStore(true));
        lake.runs().join(lake.runs().next("run", Instant.EPOCH));
        TopicOwner owner = TopicOwner.claim(
                new OwnerContext(
                        lake,
                        1,
                        new NodeAddress("", "", 0),
                        Limits.DEFAULTS,
                        Duration.ofDays(1),
                        InstantSource.system(),
                        new InlineScheduler(false),
                        topic -> {}),
                lake.topics()
                        .define("t", stored -> TopicDefinition.defaults("t").withPartitions(1)));
        GroupStore<GroupState> groups = GroupStore.ofTopic(lake.store(), "t");
        GroupState late = new GroupState("late", GroupState.Policy.NONE, List.of(GroupState.Progress.at(7)));
        groups.save(owner.epoch(), late);

        owner.remove();
        groups.save(owner.epoch(), late);

        assertThat(groups.list()).isEmpty();
    }
}
