package io.weir.server.transport;

import java.io.Serializable;

/** A host and a port to listen on or connect to. Port 0 lets the system choose. */
public record HostPort(String host, int port) implements Serializable {
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
