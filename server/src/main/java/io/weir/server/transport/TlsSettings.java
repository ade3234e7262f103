package io.weir.server.transport;

import java.io.Serializable;

/**
 * The server's certificate chain and private key, as PEM text, so that the tasks of a job need no files. Where the
 * files are there too, a door follows them.
 */
public record TlsSettings(String certificates, String privateKey, String certificateFile, String keyFile)
        implements Serializable {
    public static final int MAX_PEM_BYTES = 1 << 20;

    @Override
    public String toString() {
        return "Tls[hidden]";
    }
}
