package io.weir.cli;

import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.views.DefinitionDiff;
import io.weir.views.DryRun;
import io.weir.views.Tables;
import io.weir.views.yaml.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "check", description = "Check the configuration, and try a topic's views on a sample. Writes nothing.")
@SuppressWarnings("NullAway.Init")
final class CheckCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Mixin
    private ConfigOption configOption;

    @Option(names = "--topic", paramLabel = "TOPIC", description = "The sample's topic. Needed if there are several.")
    private @Nullable String topic;

    @Option(
            names = "--sample",
            paramLabel = "FILE",
            description = "Events in any form that publish takes; - for standard input.")
    private @Nullable Path sample;

    @Option(
            names = "--rows",
            paramLabel = "N",
            description = "How many rows and rejects of each view to show. Default: 10.")
    private int rows = 10;

    @Mixin
    private InputOptions input;

    @Override
    public Integer call() throws IOException {
        if (topic != null && sample == null) {
            throw new CommandFailure(CommandFailure.MISUSED, "--topic needs --sample FILE");
        }
        if (rows < 0) {
            throw new CommandFailure(CommandFailure.MISUSED, "--rows must be 0 or more");
        }
        ConfigFile file = configOption.read();
        Config config = file.config();
        List<String> plans = plan(file);
        config.topics().forEach(declared -> warn(declared, Tables.of(declared).warnings()));
        if (sample != null) {
            return dryRun(new SampleFile(sample, weir.in(), input), sampledTopic(config), config);
        }
        weir.out().println(configOption.path() + ": ok");
        plans.forEach(weir.out()::println);
        return 0;
    }

    /** Refuses what start-up would, and says what it would do with each topic. */
    private List<String> plan(ConfigFile file) {
        List<String> plans = new ArrayList<>();
        if (file.config().topics().isEmpty()) {
            return plans;
        }
        try (Store store = file.config().lake().open()) {
            Topics topics = new Topics(store);
            for (TopicDefinition declared : file.config().topics()) {
                TopicDefinition planned;
                try {
                    planned = topics.plan(declared.name(), Tables.declaring(declared));
                } catch (IllegalArgumentException e) {
                    throw file.error(declared.name(), String.valueOf(e.getMessage()));
                }
                Optional<TopicDefinition> before = topics.latest(declared.name());
                DefinitionDiff.of(before.orElse(null), planned)
                        .warnings()
                        .forEach(warning -> weir.err().println("weir: warning: " + warning));
                String change = before.map(stored -> stored.number() == planned.number() ? "unchanged" : "changed")
                        .orElse("new");
                String views = Tables.of(planned).declared().stream()
                        .map(view -> view.name() + " v" + view.version())
                        .collect(Collectors.joining(", "));
                plans.add("topic " + declared.name() + " (" + change + "): " + (views.isEmpty() ? "no views" : views));
            }
        } catch (IOException e) {
            // A file is often checked far from its lake, as in a review.
            weir.err()
                    .println(
                            "weir: warning: not compared with the lake, which cannot be read: " + Failures.describe(e));
        }
        return plans;
    }

    private TopicDefinition sampledTopic(Config config) {
        List<String> names = config.topics().stream().map(TopicDefinition::name).toList();
        if (topic == null && names.size() != 1) {
            throw new CommandFailure(
                    CommandFailure.MISUSED,
                    names.isEmpty()
                            ? configOption.path() + " has no topic to try the sample on"
                            : "--sample needs --topic, one of " + String.join(", ", names));
        }
        if (topic != null && !names.contains(topic)) {
            throw new CommandFailure(
                    CommandFailure.MISUSED,
                    configOption.path() + " has no topic \"" + topic + "\"" + Spelling.hint(topic, names));
        }
        return config.topics().get(topic == null ? 0 : names.indexOf(topic));
    }

    private int dryRun(SampleFile messages, TopicDefinition definition, Config config) throws IOException {
        DryRun run = new SampleRun(config, definition, rows).read(messages);
        DryRunReport report = new DryRunReport(messages.name(), weir.out());
        boolean clean = report.print(definition.name(), run);
        warn(definition, run.warnings());
        return clean ? 0 : CommandFailure.FAILED;
    }

    private void warn(TopicDefinition about, List<String> warnings) {
        warnings.forEach(warning ->
                weir.err().println("weir: warning: topic " + about.name() + ", " + warning.replaceAll("\\p{Cc}", "?")));
    }
}
