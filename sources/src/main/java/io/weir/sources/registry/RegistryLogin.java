package io.weir.sources.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.store.Sha256;
import java.io.Serializable;
import java.util.Base64;
import java.util.HexFormat;

/** What one outside registry is sent as Basic authentication. It stays out of the lake. */
public record RegistryLogin(String url, String username, String password) implements Serializable {
    /** Nearly always another for another login, and too short to guess the password by. */
    public String hint() {
        return url + " " + HexFormat.of().formatHex(Sha256.digest().digest(header().getBytes(UTF_8)), 0, 2);
    }

    String header() {
        return "Basic " + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return url;
    }
}
