package io.weir.cli;

import io.weir.lake.Limits;
import io.weir.views.infer.Inference;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "infer", description = "Propose a view for sample events, as the text of a view file.")
@SuppressWarnings("NullAway.Init")
final class InferCommand implements Callable<Integer> {
    private static final int SHOWN_PROBLEMS = 10;

    @ParentCommand
    private Weir weir;

    @Parameters(paramLabel = "FILE", description = "Events in any form that publish takes; - for standard input.")
    private Path file;

    @Mixin
    private InputOptions input;

    private long skipped;

    @Override
    public Integer call() throws IOException {
        SampleFile sample = new SampleFile(file, weir.in(), input);
        Inference inference = new Inference(
                Limits.DEFAULTS.jsonDepth(),
                input.csv(file, InputOptions.Terms.OF_NEW_TOPIC).isPresent());
        sample.read(
                InputOptions.Terms.OF_NEW_TOPIC,
                message -> Optional.ofNullable(message.problem())
                        .or(() -> inference.add(message.bytes(), message.start(), message.length()))
                        .ifPresent(problem -> skip(sample.name() + ":" + message.line() + ": " + problem)));
        if (inference.messages() == 0) {
            throw new CommandFailure(CommandFailure.FAILED, sample.name() + ": has no message to propose a view for");
        }
        weir.out().print(inference.yaml());
        if (skipped > 0) {
            throw new CommandFailure(
                    CommandFailure.FAILED,
                    "the view is for " + inference.messages() + " of the messages; publish would reject " + skipped);
        }
        return 0;
    }

    private void skip(String problem) {
        if (skipped++ < SHOWN_PROBLEMS) {
            weir.err().println(problem);
        }
    }
}
