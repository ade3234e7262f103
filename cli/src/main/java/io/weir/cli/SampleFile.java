package io.weir.cli;

import io.weir.api.input.MessageReader;
import io.weir.api.input.UnsupportedInputException;
import io.weir.views.schema.AvroContainer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** A file of sample messages, in any form that {@code publish} takes. {@code -} is standard input. */
record SampleFile(Path file, InputStream standardInput, InputOptions options) {
    /** Hands over the reader at each message or problem. */
    void read(InputOptions.Terms terms, Consumer<MessageReader> each) throws IOException {
        if (!isStandardInput()) {
            InputFiles.checkReadable(file);
        }
        try (InputStream in = isStandardInput() ? standardInput : Files.newInputStream(file);
                MessageReader reader = options.reader(file, in, terms)) {
            while (reader.next()) {
                each.accept(reader);
            }
        } catch (UnsupportedInputException | AvroContainer.UnreadableException e) {
            throw new CommandFailure(CommandFailure.FAILED, name() + ": " + e.getMessage());
        }
    }

    String name() {
        return isStandardInput() ? "standard input" : file.toString();
    }

    private boolean isStandardInput() {
        return file.toString().equals("-");
    }
}
