package io.weir.views;

import io.weir.lake.topic.TopicDefinition;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How a topic's definition would change, in words for its user.
 *
 * @param changes none if it stays as it is
 */
public record DefinitionDiff(List<String> changes, List<String> warnings) {
    public static DefinitionDiff of(@Nullable TopicDefinition stored, TopicDefinition planned) {
        DefinitionDiff diff = new DefinitionDiff(new ArrayList<>(), new ArrayList<>());
        String topic = "topic " + planned.name() + ": ";
        if (stored == null) {
            diff.changes.add(topic + "new");
        } else {
            diff.compare(topic + "format", stored, planned, TopicDefinition::payloadFormat);
            diff.compare(topic + "key", stored, planned, TopicDefinition::key);
            diff.compare(topic + "outputs", stored, planned, each -> List.of(each.segments(), each.raw()));
            diff.compare(topic + "retention", stored, planned, TopicDefinition::retention);
            diff.compare(topic + "compaction", stored, planned, TopicDefinition::compaction);
            diff.compare(
                    topic + "keep_headers",
                    stored,
                    planned,
                    each -> each.inputOrDefault().keepHeaders());
            diff.compare(
                    topic + "allow_nan",
                    stored,
                    planned,
                    each -> each.inputOrDefault().allowNan());
            diff.compare(
                    topic + "registry",
                    stored,
                    planned,
                    each -> each.inputOrDefault().registry());
            diff.compare(
                    topic + "schema_file",
                    stored,
                    planned,
                    each -> each.inputOrDefault().schemas());
        }
        diff.compareViews(planned.name(), stored == null ? Tables.NONE : Tables.of(stored), Tables.of(planned));
        if (stored != null && diff.changes.isEmpty() && stored.number() != planned.number()) {
            diff.changes.add(topic + "changed");
        }
        return diff;
    }

    private void compare(
            String what,
            TopicDefinition stored,
            TopicDefinition planned,
            Function<TopicDefinition, @Nullable Object> part) {
        if (!Objects.equals(part.apply(stored), part.apply(planned))) {
            changes.add(what + " changed");
        }
    }

    private void compareViews(String topic, Tables stored, Tables planned) {
        Map<String, ViewSpec> before = new TreeMap<>();
        stored.declared().forEach(view -> before.put(view.name(), view));
        for (ViewSpec view : planned.declared()) {
            String about = "topic " + topic + ", view " + view.name() + ": ";
            ViewSpec old = before.remove(view.name());
            String filled = view.fillsItself() ? ", filled from kept messages" : "";
            if (old == null) {
                changes.add(about + "new" + filled);
            } else if (old.version() != view.version()) {
                changes.add(about + "version " + old.version() + " to " + view.version() + filled);
            } else if (!old.equals(view)) {
                List<String> added = view.columns().stream()
                        .map(ColumnSpec::name)
                        .filter(name -> old.columns().stream()
                                .noneMatch(column -> column.name().equals(name)))
                        .toList();
                changes.add(about + "changed in place"
                        + (added.isEmpty() ? "" : "; earlier rows have NULL for " + String.join(", ", added)));
            }
            if (old != null && old.precedes(view) && !view.fillsItself()) {
                warnings.add(
                        about + "version " + view.version() + " takes the name at once, and lacks any earlier rows; "
                                + (view.origin() == ViewSpec.Origin.VIEW
                                        ? "add \"backfill: true\" to fill it first"
                                        : "weir backfill fills it"));
            }
        }
        before.keySet()
                .forEach(name -> changes.add(
                        "topic " + topic + ", view " + name + ": gets no more messages, and keeps its rows"));
    }
}
