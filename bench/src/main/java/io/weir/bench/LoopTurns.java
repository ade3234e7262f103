package io.weir.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Scanner;
import java.util.regex.Pattern;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs one JMH iteration for each line of its input, such as {@code HotLoops.view 500} for 500 ms, and prints the score.
 * JMH's own runner ends one benchmark before it starts the next, so it cannot measure two in turns.
 */
public final class LoopTurns {
    private LoopTurns() {}

    public static void main(String[] arguments) throws RunnerException {
        for (Scanner turns = new Scanner(System.in, UTF_8); turns.hasNext(); ) {
            Options options = new OptionsBuilder()
                    .include(Pattern.quote("." + turns.next()) + "$")
                    .measurementTime(TimeValue.milliseconds(turns.nextLong()))
                    .measurementIterations(1)
                    .warmupIterations(0)
                    .forks(0)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build();
            System.out.println(
                    new Runner(options).runSingle().getPrimaryResult().getScore());
        }
    }
}
