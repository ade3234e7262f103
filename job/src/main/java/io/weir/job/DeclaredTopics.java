package io.weir.job;

import io.weir.job.config.ConfigFile;
import io.weir.lake.Lake;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.apply.Declaration;
import io.weir.server.settings.Applied;
import io.weir.server.settings.RunSettings;
import io.weir.sources.flink.SourceSettings;
import io.weir.sources.registry.Registries;
import io.weir.sources.registry.RegistryLogin;
import io.weir.views.DefinitionDiff;
import io.weir.views.Tables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The configuration's topics, as changes to the lake's definitions. Topics that it leaves out stay as they are. A run stores them
 * once, so a failover does not undo {@code weir apply}.
 */
public record DeclaredTopics(
        String run, Declaration file, @Nullable RegistryLogin registry) implements SourceSettings.Declarations {
    /** Throws a {@code ConfigException} that blames a topic's line, if the lake would refuse that topic. */
    public static void check(ConfigFile file, Lake lake) throws IOException {
        for (TopicDefinition declared : file.config().topics()) {
            try {
                lake.topics().plan(declared.name(), Tables.declaring(declared));
            } catch (IllegalArgumentException e) {
                throw file.error(declared.name(), FailureText.of(e));
            }
        }
    }

    @Override
    public void check(Lake lake) throws IOException {
        changes(lake);
    }

    /** A line for each change that storing the topics would make. */
    List<String> changes(Lake lake) throws IOException {
        List<String> changes = new ArrayList<>();
        for (TopicDefinition declared : file.topics()) {
            try {
                changes.addAll(DefinitionDiff.of(
                                lake.topics().latest(declared.name()).orElse(null),
                                lake.topics().plan(declared.name(), Tables.declaring(declared)))
                        .changes());
            } catch (IllegalArgumentException e) {
                throw refusal(declared, e);
            }
        }
        return changes;
    }

    @Override
    public void store(Lake lake) throws IOException {
        RunSettings settings = new RunSettings(lake.store(), run);
        if (settings.latest().isPresent()) {
            return;
        }
        tellWhatIsUndone(lake);
        for (TopicDefinition declared : file.topics()) {
            try {
                lake.topics().define(declared.name(), new Registries(lake.store(), registry).declaring(lake, declared));
            } catch (IllegalArgumentException e) {
                throw refusal(declared, e);
            }
        }
        settings.start();
    }

    private void tellWhatIsUndone(Lake lake) throws IOException {
        Applied applied = Applied.NOTHING;
        try {
            Optional<String> before = lake.runs().idOf(lake.runs().last() - 1);
            if (before.isPresent()) {
                applied = new RunSettings(lake.store(), before.get()).latest().orElse(applied);
            }
        } catch (CorruptLakeException e) {
            OperatorLog.warn("cannot tell what was applied to the job before: " + FailureText.of(e));
        }
        List<String> undone = new ArrayList<>(applied.topics() ? changes(lake) : List.of());
        file.with(applied).tokenChange(file).ifPresent(undone::add);
        file.with(applied).compactionChange(file).ifPresent(undone::add);
        undone.forEach(change ->
                OperatorLog.warn("this job's file differs from what weir apply had set, and replaces it: " + change));
    }

    private static FatalLakeException refusal(TopicDefinition declared, IllegalArgumentException cause) {
        return new FatalLakeException("topic " + declared.name()
                + " has changed in the lake since this job was submitted: " + cause.getMessage());
    }
}
