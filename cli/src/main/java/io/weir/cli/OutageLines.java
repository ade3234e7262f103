package io.weir.cli;

import io.weir.api.OutageListener;
import java.io.PrintWriter;

/** Says when a command waits for the server, and when it goes on. */
record OutageLines(PrintWriter err) implements OutageListener {
    @Override
    public void retrying(String reason) {
        err.println("weir: retrying: " + reason);
    }

    @Override
    public void recovered() {
        err.println("weir: the server is back; carrying on");
    }
}
