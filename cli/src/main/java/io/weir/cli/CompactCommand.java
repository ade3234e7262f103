package io.weir.cli;

import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.api.v1.CompactResponse;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "compact", description = "Merge a topic's small files now. The job does the work.")
@SuppressWarnings("NullAway.Init")
final class CompactCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    @Mixin
    private ServerOption server;

    @Override
    public Integer call() throws IOException {
        try (WeirClient client = server.connect()) {
            CompactResponse done = new Upkeep(client, new OutageLines(weir.err())).compact(DropCommand.checked(topic));
            weir.out()
                    .println("topic " + topic + ": "
                            + (done.getFilesRead() == 0
                                    ? "nothing to merge"
                                    : "merged " + done.getFilesRead() + " files into " + done.getFilesWritten()));
            if (done.getDamagedFiles() > 0) {
                weir.err().println("weir: warning: the topic has damaged files, which are not merged; run weir repair");
            }
        }
        return 0;
    }
}
