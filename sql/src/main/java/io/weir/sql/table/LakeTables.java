package io.weir.sql.table;

import io.weir.lake.layout.Layout;
import io.weir.lake.layout.TopicName;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.views.Tables;
import io.weir.views.parquet.RawWriter;
import io.weir.views.type.PartitionField;
import io.weir.views.type.Table;
import io.weir.views.type.Unique;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The lake by its names in SQL: a database for each topic, with tables for its messages, views and rejects. */
public final class LakeTables {
    private static final String REJECTS = "_rejects";
    private static final String CHANGES = "_changes";

    private final Topics topics;
    private final Predicate<String> visible;

    public LakeTables(Store store) {
        this(store, topic -> true);
    }

    /** As if the lake had only the topics that pass a test. */
    public LakeTables(Store store, Predicate<String> visible) {
        this.topics = new Topics(store);
        this.visible = visible;
    }

    public List<String> databases() throws IOException {
        return topics.names().stream()
                .filter(visible)
                .map(TopicName::inSql)
                .sorted()
                .toList();
    }

    /** Nothing if there is no such database. Case does not matter, here or in a table's name. */
    public Optional<List<LakeTable>> inDatabase(String database) throws IOException {
        if (!database.matches("\\w{1,200}")) {
            return Optional.empty();
        }
        Optional<String> topic =
                topics.withSqlName(database.toLowerCase(Locale.ROOT)).filter(visible);
        Optional<TopicDefinition> definition = topic.isEmpty() ? Optional.empty() : topics.latest(topic.get());
        return definition.isEmpty() ? Optional.empty() : Optional.of(of(definition.get()));
    }

    public Optional<LakeTable> find(String database, String table) throws IOException {
        return inDatabase(database).orElse(List.of()).stream()
                .filter(candidate -> candidate.names().contains(table.toLowerCase(Locale.ROOT)))
                .findFirst();
    }

    public List<LakeTable> of(TopicDefinition definition) throws IOException {
        String topic = definition.name();
        List<LakeTable> tables = new ArrayList<>();
        if (ever(definition, TopicDefinition::raw)) {
            List<PartitionField> byDay =
                    List.of(new PartitionField(PartitionField.Transform.DAY, Table.INGESTED_AT.name()));
            tables.add(new LakeTable(
                    topic,
                    "messages",
                    null,
                    Artifact.Kind.RAW,
                    null,
                    0,
                    RawWriter.FOLDER,
                    RawWriter.COLUMNS,
                    byDay,
                    null,
                    null));
        }
        Tables views = Tables.of(definition);
        for (Table table : views.all()) {
            String view = table.view();
            String shortName = TopicName.inSql(view);
            String name = shortName + "_v" + table.version();
            boolean named = views.hasName(table);
            Unique unique = table.unique();
            LakeTable.Keyed keyed = null;
            if (unique != null) {
                keyed = new LakeTable.Keyed(
                        unique, rowsOf(topic, table, name + CHANGES, named ? shortName + CHANGES : null, null));
                tables.add(keyed.changes());
            }
            tables.add(rowsOf(topic, table, name, named ? shortName : null, keyed));
            tables.add(new LakeTable(
                    topic,
                    name + REJECTS,
                    named ? shortName + REJECTS : null,
                    Artifact.Kind.REJECTS,
                    view,
                    table.version(),
                    Layout.rejectsFolder(view, table.version()),
                    Table.REJECTS,
                    List.of(),
                    null,
                    null));
        }
        return tables;
    }

    private static LakeTable rowsOf(
            String topic, Table table, String name, @Nullable String shortName, LakeTable.@Nullable Keyed keyed) {
        return new LakeTable(
                topic,
                name,
                shortName,
                Artifact.Kind.VIEW,
                table.view(),
                table.version(),
                Layout.viewFolder(table.view(), table.version()),
                keyed == null ? table.columns() : keyed.unique().shown(table.columns()),
                table.partitioning(),
                table.eventTime(),
                keyed);
    }

    /** Whether the folders of a database's tables may lack rows, which are then only in merged files. */
    public boolean deletesFirstFiles(String database) throws IOException {
        return ever(
                topics.latest(topics.withSqlName(database).orElseThrow()).orElseThrow(),
                definition -> definition.retentionOrDefault().replaced() != null);
    }

    private boolean ever(TopicDefinition latest, Predicate<TopicDefinition> test) throws IOException {
        boolean held = test.test(latest);
        for (int number = latest.number() - 1; !held && number > 0; number--) {
            TopicDefinition earlier = topics.read(latest.name(), number);
            if (earlier.removedAt() != null) {
                break;
            }
            held = test.test(earlier);
        }
        return held;
    }
}
