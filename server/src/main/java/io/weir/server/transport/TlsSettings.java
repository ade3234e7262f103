package io.weir.server.transport;

import java.io.Serializable;

/** The server's certificate chain and private key, as PEM text, so that the tasks of a job need no files. */
public record TlsSettings(String certificates, String privateKey) implements Serializable {
    @Override
    public String toString() {
        return "Tls[hidden]";
    }
}
