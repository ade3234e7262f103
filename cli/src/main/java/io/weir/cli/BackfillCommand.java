package io.weir.cli;

import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.api.v1.BackfillResponse;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "backfill", description = "Build a view for every kept message that lacks it. The job does the work.")
@SuppressWarnings("NullAway.Init")
final class BackfillCommand implements Callable<Integer> {
    private static final int STEPS = 20;

    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    @Parameters(index = "1", paramLabel = "VIEW", description = "A view that the running job has.")
    private String view;

    @Mixin
    private ServerOption server;

    private long shownStep = -1;

    @Override
    public Integer call() throws IOException {
        BackfillResponse end;
        try (WeirClient client = server.connect()) {
            end = new Upkeep(client, new OutageLines(weir.err()))
                    .backfill(DropCommand.checked(topic), view, this::show);
        }
        weir.out()
                .println("view " + view + ", version " + end.getVersion() + ": " + end.getCommitted()
                        + " messages backfilled");
        if (end.getTotal() == 0 && end.getGone() == 0) {
            weir.err()
                    .println(
                            "This version has every committed message, and a backfill changes no row that is there. To give earlier"
                                    + " rows a new column or rule, raise the view's version, add \"backfill: true\", and run weir apply. A file that was"
                                    + " edited counts only once it is applied.");
        }
        if (end.getGone() > 0) {
            weir.err().println(end.getGone() + " messages stay without it, because neither segments nor raw keep them");
        }
        if (end.getFailed() > 0) {
            throw new CommandFailure(
                    CommandFailure.FAILED,
                    end.getFailed() + " messages are in segments that failed, and stay a gap. The first: "
                            + end.getFirstFailure().replaceAll("\\p{Cc}", "?"));
        }
        return 0;
    }

    private void show(BackfillResponse progress) {
        long step = progress.getTotal() == 0 ? shownStep : STEPS * progress.getRead() / progress.getTotal();
        if (step != shownStep) {
            shownStep = step;
            weir.err()
                    .println(100 * progress.getRead() / progress.getTotal() + "%: " + progress.getRead() + " of "
                            + progress.getTotal() + " messages read, " + progress.getCommitted() + " committed");
        }
    }
}
