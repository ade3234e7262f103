package io.weir.cli;

import io.weir.api.WeirClient;
import io.weir.api.v1.Start;
import io.weir.lake.group.GroupState;
import io.weir.lake.layout.TopicName;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "group", description = "Work on a consumer group.", subcommands = GroupCommand.Reset.class)
@SuppressWarnings("NullAway.Init")
final class GroupCommand {
    @ParentCommand
    private Weir weir;

    @Command(name = "reset", description = "Move a group, and print its new positions. Its members may stay connected.")
    static final class Reset implements Callable<Integer> {
        @ParentCommand
        private GroupCommand parent;

        @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
        private String topic;

        @Parameters(index = "1", paramLabel = "GROUP", description = "The group's name.")
        private String group;

        @Option(
                names = {"--to", "--from"},
                required = true,
                paramLabel = StartConverter.LABEL,
                converter = StartConverter.class,
                description = "Where the group goes on from. Partitions with no offset stay where they are.")
        private Start to;

        @Mixin
        private ServerOption server;

        @Override
        public Integer call() throws IOException {
            try {
                TopicName.check(topic);
                GroupState.checkName(group);
            } catch (IllegalArgumentException e) {
                throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
            }
            try (WeirClient client = server.connect()) {
                List<Long> positions = client.resetGroup(topic, group, to);
                parent.weir
                        .out()
                        .println(IntStream.range(0, positions.size())
                                .mapToObj(partition -> partition + ":" + positions.get(partition))
                                .collect(Collectors.joining(",")));
            }
            return 0;
        }
    }
}
