package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WeirTest {
    @Test
    void helpAndVersionAreResults() {
        assertThat(Outcome.of("--version").out()).matches("weir \\d+\\.\\d+\\.\\d+\\S*\n");
        Outcome help = Outcome.of("publish", "--help");
        assertThat(help.out()).contains("--resume", "$WEIR_TOKEN");
        assertThat(help).isEqualTo(new Outcome(0, help.out(), ""));
    }

    @Test
    void noCommandShowsTheUsageAndIsAWrongCall() {
        assertThat(Outcome.of())
                .isEqualTo(new Outcome(2, "", Outcome.of("--help").out()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pubish t                     | unknown command "pubish"; did you mean "publish"?
            --server x publish t         | options follow the command's name
            publish                      | Missing required parameter: 'TOPIC'
            publish t --tokn hunter2     | unknown option "--tokn"; did you mean "--token"?
            publish t --tokn=hunter2     | unknown option "--tokn"
            publish t --token hunter2é   | a token is printable ASCII
            publish a/b                  | "a/b" is not a topic name
            publish t --key @.id         | its path starts with $
            publish t --timeout 5        | a duration with its unit
            publish t --server http://x  | is not an address
            publish t --ca absent.pem    | --ca absent.pem: no such file
            publish t --ca pom.xml       | holds no certificate
            publish t --resume           | cannot read stdin twice
            publish t - -                | only once
            publish t absent.json        | absent.json: no such file
            cat src                      | src: is a folder
            """)
    void aWrongCallIsOneLineAndExitCodeTwo(String call, String problem) {
        Outcome outcome = Outcome.of(call.split(" "));
        assertThat(outcome.err())
                .startsWith("weir: ")
                .contains(problem)
                .doesNotContain("hunter2")
                .hasLineCount(1);
        assertThat(outcome).isEqualTo(new Outcome(2, "", outcome.err()));
    }

    @Test
    void aResultThatCannotBeWrittenIsAFailure() {
        OutputStream full = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                throw new IOException("No space left on device");
            }
        };
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        assertThat(Weir.run(InputStream.nullInputStream(), full, err, "--version"))
                .isEqualTo(1);
        assertThat(err.toString(UTF_8)).isEqualTo("weir: cannot write to standard output: No space left on device\n");
    }

    @Test
    void anUnexpectedErrorIsOneLine() {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Throwable failure = new CompletionException(new IllegalStateException("odd\n\tat somewhere"));
        assertThat(Failures.report(failure, new PrintWriter(err, true, UTF_8), false))
                .isEqualTo(1);
        assertThat(err.toString(UTF_8))
                .startsWith("weir: unexpected error: java.lang.IllegalStateException: odd; ")
                .hasLineCount(1);
    }

    @Test
    void theBarMakesWayForLinesAndLeavesNothingBehind() throws IOException {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        try (ProgressBar bar = new ProgressBar(new PrintWriter(err, true, UTF_8), 8, () -> 1234)) {
            bar.follow(new ByteArrayInputStream(new byte[8])).readNBytes(2);
            bar.draw();
            bar.println("a\033b");
            bar.draw();
        }
        assertThat(err.toString(UTF_8).replace("\r\033[K", "|").replaceAll("[\\d,]+/s", "rate"))
                .isEqualTo("|[######------------------] 25%  1,234 messages  rate|a?b\n"
                        + "|[######------------------] 25%  1,234 messages  rate|");
    }
}
