package io.weir.sources.registry;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.net.UrlEscapers;
import io.weir.lake.error.FailureText;
import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Another registry, asked by Confluent's REST API. */
final class RemoteRegistry implements Registry {
    private static final int TIMEOUT_MILLIS = 5000;
    private static final int MAX_ANSWER_BYTES = 4 * SchemaText.MAX_CHARS;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final String url;
    private final @Nullable RegistryLogin login;

    RemoteRegistry(String url, @Nullable RegistryLogin login) {
        this.url = url;
        this.login = login;
    }

    /** Throws {@link IllegalArgumentException} if the registry's answer is no schema. */
    @Override
    public Optional<SchemaText> schema(int id) throws IOException {
        try {
            Optional<SchemaRequest> found = schemaAt("/schemas/ids/" + id);
            return found.isEmpty()
                    ? Optional.empty()
                    : Optional.of(found.get()
                            .resolve(reference -> schemaAt(
                                    versions(reference.subject()) + "/" + reference.version() + "?deleted=true")));
        } catch (RegistryException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private Optional<SchemaRequest> schemaAt(String path) throws IOException {
        Optional<JsonNode> answer = ask(path, null);
        try {
            return answer.isEmpty() ? Optional.empty() : Optional.of(SchemaRequest.fromJson(answer.get()));
        } catch (RegistryException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    @Override
    public int register(String subject, SchemaRequest schema) throws IOException, RegistryException {
        JsonNode answer = ask(versions(subject), schema.toJson()).orElseGet(JSON::missingNode);
        if (!answer.path("id").isInt()) {
            throw new RegistryException(
                    RegistryException.Code.INCOMPATIBLE,
                    "the registry at " + url + " refuses the schema: "
                            + answer.path("message").asText());
        }
        return answer.path("id").asInt();
    }

    private static String versions(String subject) {
        return "/subjects/" + UrlEscapers.urlPathSegmentEscaper().escape(subject) + "/versions";
    }

    /** Nothing only if a registry says that it has no such thing. Any other 404 is a wrong address, for which no message is rejected. */
    private Optional<JsonNode> ask(String path, @Nullable JsonNode body) throws IOException {
        HttpURLConnection call =
                (HttpURLConnection) URI.create(url + path).toURL().openConnection();
        try {
            // The login must go to no other place.
            call.setInstanceFollowRedirects(false);
            call.setConnectTimeout(TIMEOUT_MILLIS);
            call.setReadTimeout(TIMEOUT_MILLIS);
            call.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
            if (login != null) {
                call.setRequestProperty("Authorization", login.header());
            }
            if (body != null) {
                call.setDoOutput(true);
                call.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
                JSON.writeValue(call.getOutputStream(), body);
            }
            int status = call.getResponseCode();
            if (status != 200 && status != 404 && (body == null || (status != 409 && status != 422))) {
                throw new IOException("it answers with status " + status);
            }
            try (InputStream in = Objects.requireNonNullElseGet(
                    status == 200 ? call.getInputStream() : call.getErrorStream(), InputStream::nullInputStream)) {
                JsonNode answer = JSON.readTree(in.readNBytes(MAX_ANSWER_BYTES));
                if (status == 404 && answer.path("error_code").asInt() / 100 != 404) {
                    throw new IOException("it answers with status 404, and not as a registry does");
                }
                return status == 404 ? Optional.empty() : Optional.of(answer);
            }
        } catch (IOException e) {
            call.disconnect();
            throw new IOException("cannot ask the schema registry at " + url + ": "
                    + (e instanceof JsonProcessingException ? "its answer is not JSON" : FailureText.of(e)));
        }
    }
}
