package io.weir.sql.table;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.inventory.ViewTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.layout.TopicName;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import io.weir.views.parquet.RawWriter;
import io.weir.views.type.EventTime;
import io.weir.views.type.Field;
import io.weir.views.type.PartitionField;
import io.weir.views.type.Unique;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The raw messages of a topic, one version of a view, or that version's rejects. A view with {@code unique} is two: its changes, and its keyed table.
 *
 * @param name what it is called for ever, such as {@code big_orders_v2}
 * @param shortName what it is also called while the view's name stands for its version, such as {@code big_orders}
 * @param folder from the topic's folder
 * @param view with {@code version}, absent for raw messages
 * @param keyed present if it has only some of its folder's rows
 */
public record LakeTable(
        String topic,
        String name,
        @Nullable String shortName,
        Artifact.Kind kind,
        @Nullable String view,
        int version,
        String folder,
        List<Field> columns,
        List<PartitionField> partitioning,
        @Nullable EventTime eventTime,
        @Nullable Keyed keyed)
        implements Serializable {
    public String database() {
        return TopicName.inSql(topic);
    }

    /** The one that people use comes first. */
    public List<String> names() {
        return shortName == null ? List.of(name) : List.of(shortName, name);
    }

    /** From the lake's root. */
    public String lakePath(String pathInTopic) {
        return Layout.topic(topic) + "/" + pathInTopic;
    }

    /** Whether new messages go to it. */
    public boolean isActiveIn(TopicDefinition definition) {
        return view == null
                ? definition.raw()
                : Tables.of(definition).active().stream()
                        .anyMatch(table -> table.view().equals(view) && table.version() == version);
    }

    public boolean holds(String pathInTopic) {
        return Layout.unmerged(pathInTopic).startsWith(folder + "/");
    }

    public List<KeptFile> liveFiles(Inventory inventory) throws IOException {
        return inventory.list(files -> files.liveIn(folder));
    }

    /** How many messages it has dealt with, whether they gave rows or not. The others are its gaps. */
    public long accountedMessages(TopicTotals totals) {
        if (view == null) {
            return totals.rawMessages();
        }
        ViewTotals counts = totals.view(view, version);
        return counts.kept() + counts.filtered() + counts.rejected();
    }

    /** What comes before the equals sign in a level's folder names. */
    public String folderKey(PartitionField level) {
        return kind == Artifact.Kind.RAW ? RawWriter.DAY : level.name();
    }

    public Field column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst()
                .orElseThrow();
    }

    /** How a keyed table's rows are chosen among those of another. */
    public record Keyed(Unique unique, LakeTable changes) implements Serializable {}
}
