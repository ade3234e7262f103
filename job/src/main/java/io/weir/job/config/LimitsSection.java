package io.weir.job.config;

import io.weir.lake.Limits;
import io.weir.views.yaml.Quantities;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.util.Optional;

/** Reads {@code limits}. */
final class LimitsSection {
    private static final int MAX_COUNT = 100_000_000;

    private LimitsSection() {}

    static Limits read(YamlNode node) {
        YamlMap limits = node.in("limits")
                .map("message", "request", "request_messages", "json_depth", "topics", "log", "producers", "segment");
        Limits defaults = Limits.DEFAULTS;
        Optional<Long> message = size(limits, "message", "256MiB");
        Optional<Long> request = size(limits, "request", "1GiB");
        Optional<Long> log = size(limits, "log", "1024TiB");
        // Of these two, the one that is left out makes way for the one that is given.
        long requestBytes = request.orElse(Math.max(defaults.requestBytes(), 2 * message.orElse(0L)));
        long messageBytes = message.orElse(Math.min(defaults.messageBytes(), requestBytes));
        if (messageBytes > requestBytes) {
            throw limits.error("message", "message is larger than request, so no request could carry one that large");
        }
        if (message.isPresent() && messageBytes > log.orElse(defaults.logBytes())) {
            throw limits.error("log", "log is smaller than message, so the log could not take one that large");
        }
        return new Limits(
                (int) messageBytes,
                (int) requestBytes,
                count(limits, "request_messages", MAX_COUNT, defaults.requestMessages()),
                count(limits, "json_depth", 1000, defaults.jsonDepth()),
                count(limits, "topics", 100_000, defaults.topics()),
                log.orElse(defaults.logBytes()),
                count(limits, "producers", MAX_COUNT, defaults.producers()),
                size(limits, "segment", "16GiB").orElse(defaults.segmentBytes()));
    }

    private static Optional<Long> size(YamlMap limits, String key, String most) {
        Optional<Long> bytes = limits.find(key).map(YamlNode::bytes);
        if (bytes.orElse(0L) > Quantities.bytes(most)) {
            throw limits.error(key, key + ": may be at most " + most);
        }
        return bytes;
    }

    private static int count(YamlMap limits, String key, int most, int fallback) {
        return limits.find(key).map(node -> node.integer(1, most)).orElse(fallback);
    }
}
