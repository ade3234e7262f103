package io.weir.cli;

import java.nio.file.Files;
import java.nio.file.Path;

/** Checks the files of a call before any work starts. */
final class InputFiles {
    private InputFiles() {}

    static void checkReadable(Path file) {
        if (Files.isDirectory(file) || !Files.isReadable(file)) {
            String problem = Files.isDirectory(file)
                    ? "is a folder; name the files in it"
                    : Files.notExists(file) ? "no such file" : "permission denied";
            throw new CommandFailure(CommandFailure.MISUSED, file + ": " + problem);
        }
    }
}
