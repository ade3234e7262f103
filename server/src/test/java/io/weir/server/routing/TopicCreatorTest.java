package io.weir.server.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TopicCreatorTest {
    @Test
    void aPublishThatComesBeforeTheJobHasStoredItsTopicsMakesNoneOfThem() throws Exception {
        Lake lake = new Lake(new MemoryStore(false));
        TopicCreator creator = new TopicCreator(lake, NodeRole.EMBEDDED, true, Set.of("declared"), 10);

        assertThatThrownBy(() -> creator.require("declared", true)).hasMessageContaining("the job is starting");
        creator.require("other", true);
        assertThat(lake.topics().names()).containsExactly("other");

        lake.topics()
                .define(
                        "declared",
                        stored -> TopicDefinition.defaults("declared").withPartitions(1));
        creator.require("declared", true);
        assertThat(lake.topics().latest("declared").orElseThrow().partitions()).isOne();
    }
}
