package io.weir.server.complete;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.grpc.Channel;
import io.grpc.StatusRuntimeException;
import io.weir.api.v1.CheckCompleteRequest;
import io.weir.api.v1.CheckCompleteResponse;
import io.weir.api.v1.CompletenessServiceGrpc;
import io.weir.lake.message.Micros;
import io.weir.server.auth.Authenticator;
import io.weir.server.http.HttpPage;
import io.weir.server.http.HttpReply;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** {@code GET /v1/topics/<topic>/complete}. Calls through the channel carry the caller's rights. */
public record CompletePage(Channel owners) implements HttpPage {
    public static final String PATH = "/v1/topics";

    private static final Pattern ROUTE = Pattern.compile("/([^/]*)/complete");
    private static final Set<String> PARAMETERS = Set.of("view", "until");
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    @Override
    public boolean serves(String path) {
        return ROUTE.matcher(path).matches();
    }

    @Override
    public HttpReply get(String path, Map<String, String> query, Authenticator.Caller caller) {
        if (!PARAMETERS.containsAll(query.keySet())) {
            // A misspelt one would get the answer to another question.
            return HttpReply.error(400, "this route takes only the parameters view and until");
        }
        CheckCompleteRequest.Builder request = CheckCompleteRequest.newBuilder()
                .setTopic(ROUTE.matcher(path).replaceFirst("$1"))
                .setView(query.getOrDefault("view", ""));
        // In a query, a plus that is not escaped is a space.
        String until =
                query.getOrDefault("until", "").replaceFirst("(?<=:\\d\\d(\\.\\d{1,9})?) (?=\\d\\d:\\d\\d$)", "+");
        try {
            TimeText.setUntil(request, until.isEmpty() ? "now" : until);
            return describe(CompletenessServiceGrpc.newBlockingStub(owners)
                    .withDeadlineAfter(TIMEOUT)
                    .checkComplete(request.build()));
        } catch (IllegalArgumentException e) {
            return HttpReply.error(400, "until: " + e.getMessage());
        } catch (StatusRuntimeException e) {
            return HttpReply.refusal(e.getStatus(), e.getTrailers());
        }
    }

    private static HttpReply describe(CheckCompleteResponse answer) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("complete", answer.getComplete())
                .put("until", Micros.toInstant(answer.getUntilMicros()).toString());
        if (answer.hasCompleteUntilMicros()) {
            json.put(
                    "complete_until",
                    Micros.toInstant(answer.getCompleteUntilMicros()).toString());
        }
        if (answer.hasEventCompleteUntilMicros()) {
            json.put(
                    "event_complete_until",
                    Micros.toInstant(answer.getEventCompleteUntilMicros()).toString());
        }
        if (!answer.getComplete()) {
            json.put("reason", answer.getReason());
        }
        return HttpReply.json(200, json.toString());
    }
}
