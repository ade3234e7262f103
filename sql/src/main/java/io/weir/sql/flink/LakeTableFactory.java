package io.weir.sql.flink;

import io.weir.lake.store.StoreLocation;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.views.type.Field;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Makes the source for a table of one catalog. A query may set its options with an {@code OPTIONS} hint. */
record LakeTableFactory(
        StoreLocation lake, LakeTables tables, boolean fresh, StatementSnapshots snapshots, Consumer<String> warnings)
        implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    /** Pins the version that a short name stood for when the statement was checked. */
    static final ConfigOption<String> TABLE =
            ConfigOptions.key("table").stringType().noDefaultValue();

    private static final ConfigOption<Boolean> FOLLOW =
            ConfigOptions.key("follow").booleanType().defaultValue(true);
    private static final ConfigOption<Duration> POLL_INTERVAL =
            ConfigOptions.key("poll-interval").durationType().noDefaultValue();
    private static final ConfigOption<Boolean> FRESH =
            ConfigOptions.key("fresh").booleanType().noDefaultValue();

    @Override
    public String factoryIdentifier() {
        return "weir";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(TABLE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(FOLLOW, POLL_INTERVAL, FRESH);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        FactoryUtil.TableFactoryHelper checked = FactoryUtil.createTableFactoryHelper(this, context);
        checked.validate();
        ReadableConfig options = checked.getOptions();
        String[] names = options.get(TABLE).split("\\.", 2);
        LakeTable table = WeirCatalog.read(() -> tables.find(names[0], names[names.length - 1]))
                .orElseThrow(() -> new ValidationException("there is no table " + options.get(TABLE)));
        boolean readsLog = options.getOptional(FRESH).orElse(fresh);
        Duration pollInterval = options.getOptional(POLL_INTERVAL).orElse(Duration.ofMillis(readsLog ? 200 : 1000));
        if (pollInterval.toMillis() < 1) {
            throw new ValidationException("poll-interval must be at least 1 ms");
        }

        ReadableConfig session = context.getConfiguration();
        boolean follow =
                options.get(FOLLOW) && session.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH;
        String zone = session.get(TableConfigOptions.LOCAL_TIME_ZONE);
        List<Field> columns = context.getCatalogTable().getResolvedSchema().getColumnNames().stream()
                .map(table::column)
                .toList();
        return new LakeTableSource(
                ScanSpec.of(lake, table, columns, follow ? pollInterval : null).withFresh(readsLog),
                snapshots.ticket(table.keyed() == null || follow || readsLog ? null : table),
                zone.equals(TableConfigOptions.LOCAL_TIME_ZONE.defaultValue())
                        ? ZoneId.systemDefault()
                        : ZoneId.of(zone),
                warnings);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        throw new ValidationException(
                context.getObjectIdentifier().asSummaryString() + " is read-only: publish to its topic instead");
    }
}
