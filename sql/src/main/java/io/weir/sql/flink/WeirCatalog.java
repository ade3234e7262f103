package io.weir.sql.flink;

import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.read.FlinkTypes;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.views.type.Unique;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.types.DataType;

/** A lake's topics as databases. It keeps nothing, so each statement sees the lake as it is. */
public final class WeirCatalog extends ReadOnlyCatalog {
    /** Where temporary tables and views go until a topic is chosen. It always exists. */
    private static final String DEFAULT_DATABASE = "default";

    private final Store store;
    private final LakeTables tables;
    private final Factory factory;

    /**
     * @param fresh whether queries also read the log, unless a hint says otherwise
     * @param warnings is told when a query reads a table that has gaps
     */
    public WeirCatalog(String name, StoreLocation lake, boolean fresh, Consumer<String> warnings) throws IOException {
        super(name);
        this.store = lake.open();
        this.tables = new LakeTables(store);
        this.factory = new LakeTableFactory(lake, tables, fresh, new StatementSnapshots(store), warnings);
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(factory);
    }

    @Override
    public void open() {}

    @Override
    public void close() {
        try {
            store.close();
        } catch (IOException e) {
            throw new CatalogException(e.getMessage(), e);
        }
    }

    @Override
    public String getDefaultDatabase() {
        return DEFAULT_DATABASE;
    }

    @Override
    public List<String> listDatabases() {
        return Stream.concat(Stream.of(DEFAULT_DATABASE), read(tables::databases).stream())
                .distinct()
                .toList();
    }

    @Override
    public boolean databaseExists(String database) {
        return database.equals(DEFAULT_DATABASE)
                || read(() -> tables.inDatabase(database)).isPresent();
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(name, database);
        }
        return new CatalogDatabaseImpl(Map.of(), null);
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(name, database);
        }
        return read(() -> tables.inDatabase(database)).orElse(List.of()).stream()
                .flatMap(table -> table.names().stream())
                .sorted()
                .toList();
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return find(path).isPresent();
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        LakeTable table = find(path).orElseThrow(() -> new TableNotExistException(name, path));
        Schema.Builder schema = Schema.newBuilder();
        String eventTime = table.eventTime() == null ? null : table.eventTime().column();
        for (DataTypes.Field column : DataType.getFields(FlinkTypes.row(table.columns()))) {
            // Flink's time attributes end at milliseconds.
            DataType millis = column.getDataType().getLogicalType().isNullable()
                    ? DataTypes.TIMESTAMP_LTZ(3)
                    : DataTypes.TIMESTAMP_LTZ(3).notNull();
            schema.column(column.getName(), column.getName().equals(eventTime) ? millis : column.getDataType());
        }
        if (eventTime != null) {
            schema.watermark(eventTime, "SOURCE_WATERMARK()");
        }
        Unique unique = table.keyed() == null ? null : table.keyed().unique();
        // With within, a key has a row for each of its runs. Two event times may be one in milliseconds.
        if (unique != null
                && unique.withinSeconds() == null
                && (eventTime == null || !unique.by().contains(eventTime))) {
            schema.primaryKey(unique.by());
        }
        return CatalogTable.newBuilder()
                .schema(schema.build())
                .options(Map.of(LakeTableFactory.TABLE.key(), table.database() + "." + table.name()))
                .build();
    }

    private Optional<LakeTable> find(ObjectPath path) {
        return read(() -> tables.find(path.getDatabaseName(), path.getObjectName()));
    }

    static <T> T read(Reading<T> reading) {
        try {
            return reading.get();
        } catch (IOException e) {
            throw new CatalogException("cannot read the lake: " + e.getMessage(), e);
        }
    }

    interface Reading<T> {
        T get() throws IOException;
    }
}
