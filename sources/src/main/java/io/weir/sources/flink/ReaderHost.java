package io.weir.sources.flink;

import io.weir.lake.run.NodeAddress;

/** What a source reader needs of the server in its JVM. */
public interface ReaderHost {
    OwnerRegistry directory();

    /** How other JVMs reach this one. The machine's name stands in for an address that means all interfaces. */
    NodeAddress advertise(String machine);
}
