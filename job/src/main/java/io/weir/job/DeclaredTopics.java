package io.weir.job;

import io.weir.job.config.ConfigFile;
import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.sources.flink.SourceSettings;
import io.weir.views.Tables;
import java.io.IOException;
import java.util.List;

/** The configuration's topics, as changes to the lake's definitions. Topics that it leaves out stay as they are. */
public record DeclaredTopics(List<TopicDefinition> topics) implements SourceSettings.Declarations {
    /** Throws a {@code ConfigException} that blames a topic's line, if the lake would refuse that topic. */
    public static void check(ConfigFile file, Lake lake) throws IOException {
        for (TopicDefinition declared : file.config().topics()) {
            try {
                lake.topics().plan(declared.name(), change(declared));
            } catch (IllegalArgumentException e) {
                throw file.error(declared.name(), FailureText.of(e));
            }
        }
    }

    @Override
    public void store(Lake lake) throws IOException {
        for (TopicDefinition declared : topics) {
            try {
                lake.topics().define(declared.name(), change(declared));
            } catch (IllegalArgumentException e) {
                throw new FatalLakeException("topic " + declared.name()
                        + " has changed in the lake since this job was submitted: " + e.getMessage());
            }
        }
    }

    /** What declaring a topic does to its definition in the lake. */
    public static Topics.Change change(TopicDefinition declared) {
        return stored -> declared.withTables(Tables.evolve(stored == null ? null : stored.tables(), declared.tables()));
    }
}
