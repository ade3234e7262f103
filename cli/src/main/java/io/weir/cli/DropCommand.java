package io.weir.cli;

import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.lake.layout.TopicName;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "drop", description = "Remove a topic's data, a version of a view, or a group. It cannot be undone.")
@SuppressWarnings("NullAway.Init")
final class DropCommand {
    @ParentCommand
    private Weir weir;

    @Command(name = "topic", description = "Delete all of a topic's files and groups. Its definition and offsets stay.")
    void topic(
            @Parameters(paramLabel = "TOPIC", description = "The topic's name.") String topic,
            @Option(names = "--remove", description = "Remove the topic itself too, so that its name can be used anew.")
                    boolean remove,
            @Mixin ServerOption server)
            throws IOException {
        try (WeirClient client = server.connect()) {
            long files = remove
                    ? upkeep(client).removeTopic(checked(topic))
                    : upkeep(client).dropTopic(checked(topic));
            weir.out().println((remove ? "removed" : "dropped") + " topic " + topic + ": " + files + " files");
        }
    }

    @Command(name = "view", description = "Delete the rows and rejects of a version that is no longer declared.")
    void view(
            @Parameters(paramLabel = "TOPIC", description = "The topic's name.") String topic,
            @Parameters(paramLabel = "VIEW", description = "The view's name.") String view,
            @Parameters(paramLabel = "VERSION", description = "Its version, such as 1.") int version,
            @Mixin ServerOption server)
            throws IOException {
        try (WeirClient client = server.connect()) {
            long files = upkeep(client).dropView(checked(topic), view, version);
            weir.out().println("dropped view " + view + ", version " + version + ": " + files + " files");
        }
    }

    @Command(name = "group", description = "Forget a consumer group that has no members.")
    void group(
            @Parameters(paramLabel = "TOPIC", description = "The topic's name.") String topic,
            @Parameters(paramLabel = "GROUP", description = "The group's name.") String group,
            @Mixin ServerOption server)
            throws IOException {
        try (WeirClient client = server.connect()) {
            upkeep(client).dropGroup(checked(topic), group);
            weir.out().println("dropped group " + group);
        }
    }

    private Upkeep upkeep(WeirClient client) {
        return new Upkeep(client, new OutageLines(weir.err()));
    }

    static String checked(String topic) {
        try {
            return TopicName.check(topic);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
        }
    }
}
