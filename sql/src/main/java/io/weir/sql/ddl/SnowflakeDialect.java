package io.weir.sql.ddl;

import io.weir.lake.store.StoreLocation;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.Locale;
import java.util.stream.Collectors;

/** External tables for Snowflake, over a stage that its administrator makes, since that holds the right to the bucket. */
record SnowflakeDialect(StoreLocation lake) implements Dialect {
    private static final String STAGE = "public.weir_lake";
    private static final String FILE_FORMAT = "public.weir_parquet";

    @Override
    public String preamble() {
        String url = lake instanceof StoreLocation.Bucket ? lake.toString() : "s3://BUCKET/PREFIX";
        return (lake instanceof StoreLocation.Bucket
                        ? ""
                        : "-- Snowflake cannot read a local folder, so these statements are for a copy of the lake in a bucket.\n")
                + "-- First: CREATE STAGE " + STAGE + " URL = " + Dialect.escaped(url.replaceAll("\\R", " ") + "/", "'")
                + " STORAGE_INTEGRATION = <yours>;\n"
                + "CREATE FILE FORMAT IF NOT EXISTS " + FILE_FORMAT
                + " TYPE = PARQUET BINARY_AS_TEXT = FALSE USE_LOGICAL_TYPE = TRUE;\n";
    }

    /** In upper case, which is what a name with no quotes means there. */
    @Override
    public String name(String name) {
        return Dialect.doubled(name.toUpperCase(Locale.ROOT), "\"");
    }

    @Override
    public String type(Type type) {
        if (type instanceof Type.Decimal decimal) {
            return "NUMBER(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        if (!(type instanceof Type.Scalar scalar)) {
            return "VARIANT";
        }
        return switch (scalar) {
            case BOOLEAN, INT, FLOAT, DOUBLE, DATE, TIME -> scalar.toString();
            case LONG -> "BIGINT";
            case STRING, JSON -> "VARCHAR";
            case BYTES -> "BINARY";
            case TIMESTAMP -> "TIMESTAMP_LTZ";
        };
    }

    @Override
    public boolean attachesEmpty() {
        return true;
    }

    @Override
    public String attach(ExternalTable external) {
        return "CREATE OR REPLACE EXTERNAL TABLE " + name(external) + " (\n  "
                + external.table().columns().stream().map(this::declaration).collect(Collectors.joining(",\n  "))
                + "\n)\nLOCATION = @" + STAGE + "/"
                + external.table().lakePath(external.table().folder())
                + "/\nAUTO_REFRESH = FALSE\nFILE_FORMAT = (FORMAT_NAME = '" + FILE_FORMAT + "');\n";
    }

    /** Every external table has the whole row in a column named VALUE. */
    @Override
    public String column(String name) {
        return name(name.equalsIgnoreCase("value") ? "value_" : name);
    }

    @Override
    public String plusSeconds(String timestamp, long seconds) {
        return "DATEADD(second, " + seconds + ", " + timestamp + ")";
    }

    private String declaration(Field field) {
        return column(field.name()) + " " + type(field.type()) + " AS (VALUE:" + Dialect.doubled(field.name(), "\"")
                + "::" + type(field.type()) + ")";
    }
}
