package io.weir.tests.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** Free ports below the range that the system gives to connections, so none is taken while its server restarts. */
public final class Ports {
    private static final int RANGE = 6000;
    private static final int FIRST = 20_000 + Integer.getInteger("weir.fork", 0) % 2 * RANGE;
    private static final AtomicInteger NEXT =
            new AtomicInteger((int) (ProcessHandle.current().pid() * 97 % RANGE));

    private Ports() {}

    public static int free() {
        while (true) {
            int port = FIRST + NEXT.getAndIncrement() % RANGE;
            try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                // Try the next.
            }
        }
    }
}
