package io.weir.sources.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.Base64;

/** What one outside registry is sent as Basic authentication. It stays out of the lake. */
public record RegistryLogin(String url, String username, String password) implements Serializable {
    String header() {
        return "Basic " + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return url;
    }
}
