package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;

/** How a command ended. */
record Outcome(int exitCode, String out, String err) {
    static Outcome of(String... arguments) {
        return withInput(new byte[0], arguments);
    }

    /** Runs the command in this process. */
    static Outcome withInput(byte[] input, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode = Weir.run(new ByteArrayInputStream(input), out, err, arguments);
        return new Outcome(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }
}
