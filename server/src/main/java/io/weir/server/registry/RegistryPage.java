package io.weir.server.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.util.RawValue;
import com.google.common.base.Splitter;
import io.weir.lake.topic.SchemaText;
import io.weir.server.auth.Authenticator;
import io.weir.server.http.HttpPage;
import io.weir.server.http.HttpReply;
import io.weir.sources.registry.LakeRegistry;
import io.weir.sources.registry.RegistryException;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;

/** The REST API of Confluent's schema registry, on the HTTP port. */
public record RegistryPage(LakeRegistry registry) implements HttpPage {
    public static final String PATH = "/registry";

    private static final ObjectMapper JSON = new ObjectMapper();

    @Override
    public HttpReply get(String path, Map<String, String> query, Authenticator.Caller caller) throws IOException {
        return write("GET", path, query, new byte[0], caller);
    }

    @Override
    public HttpReply write(
            String method, String path, Map<String, String> query, byte[] json, Authenticator.Caller caller)
            throws IOException {
        List<String> parts;
        JsonNode body;
        try {
            parts = Splitter.on('/')
                    .omitEmptyStrings()
                    .splitToStream(path)
                    .map(part -> URLDecoder.decode(part.replace("+", "%2B"), UTF_8))
                    .toList();
            body = JSON.readTree(json);
        } catch (IllegalArgumentException | JsonProcessingException e) {
            return error(
                    400,
                    e instanceof JsonProcessingException ? "the body is not JSON" : "the path is not well encoded");
        }
        try {
            return new RegistryRequest(registry, new SubjectRights(caller), query, body)
                    .answer(method, parts)
                    .map(answer -> reply(200, answer))
                    .orElseGet(() -> error(404, "the registry has no such route"));
        } catch (RegistryException e) {
            return reply(
                    e.code().status(),
                    Map.of("error_code", e.code().number, "message", String.valueOf(e.getMessage())));
        }
    }

    @Override
    public int maxBodyBytes() {
        return 2 * SchemaText.MAX_CHARS;
    }

    @Override
    public boolean takesBasic() {
        return true;
    }

    @Override
    public HttpReply error(int status, String message) {
        return reply(status, Map.of("error_code", status, "message", message));
    }

    private static HttpReply reply(int status, Object answer) {
        return new HttpReply(
                status,
                "application/vnd.schemaregistry.v1+json",
                answer instanceof RawValue text
                        ? text.rawValue().toString()
                        : JSON.valueToTree(answer).toString());
    }
}
