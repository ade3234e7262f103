package io.weir.lake.topic;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.MemoryStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class TopicsTest {
    private final List<String> askedFor = new ArrayList<>();
    private final MemoryStore store = new MemoryStore(false) {
        @Override
        public OptionalLong size(String path) {
            askedFor.add(path);
            return super.size(path);
        }
    };

    private void define(String... names) throws IOException {
        for (String name : names) {
            new Topics(store).define(name, stored -> TopicDefinition.defaults(name));
        }
    }

    @Test
    void aSecondListCostsNoRequestForEachTopic() throws IOException {
        define("a", "b");
        Topics topics = new Topics(store);
        topics.names();
        askedFor.clear();

        assertThat(topics.names()).containsExactly("a", "b");
        assertThat(askedFor).isEmpty();
    }

    @Test
    void aSecondListShowsWhatOthersHaveMadeAndRemoved() throws IOException {
        define("a", "b");
        Topics topics = new Topics(store);
        topics.names();

        define("c");
        new Topics(store).remove("a", 1);

        assertThat(topics.names()).containsExactly("b", "c");
    }
}
