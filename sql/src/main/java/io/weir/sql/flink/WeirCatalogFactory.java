package io.weir.sql.flink;

import io.weir.lake.store.S3Settings;
import io.weir.lake.store.StoreLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves {@code CREATE CATALOG weir WITH ('type' = 'weir', 'lake' = '…')}. */
public final class WeirCatalogFactory implements CatalogFactory {
    private static final Logger LOG = LoggerFactory.getLogger(WeirCatalogFactory.class);
    private static final Pattern BUCKET = Pattern.compile("s3a?://([^/]+)/?(.*?)/*");
    private static final ConfigOption<String> LAKE = text("lake");
    private static final ConfigOption<String> ENDPOINT = text("s3.endpoint");
    private static final ConfigOption<String> REGION = text("s3.region");
    private static final ConfigOption<String> ACCESS_KEY = text("s3.access-key");
    private static final ConfigOption<String> SECRET_KEY = text("s3.secret-key");
    private static final ConfigOption<String> SESSION_TOKEN = text("s3.session-token");
    private static final ConfigOption<Boolean> FRESH =
            ConfigOptions.key("fresh").booleanType().defaultValue(false);
    private static final ConfigOption<Boolean> PATH_STYLE =
            ConfigOptions.key("s3.path-style").booleanType().noDefaultValue();

    @Override
    public String factoryIdentifier() {
        return "weir";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(LAKE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(ENDPOINT, REGION, ACCESS_KEY, SECRET_KEY, SESSION_TOKEN, PATH_STYLE, FRESH);
    }

    @Override
    public Catalog createCatalog(Context context) {
        FactoryUtil.CatalogFactoryHelper options = FactoryUtil.createCatalogFactoryHelper(this, context);
        options.validate();
        StoreLocation lake = location(options.getOptions());
        return WeirCatalog.read(() ->
                new WeirCatalog(context.getName(), lake, options.getOptions().get(FRESH), LOG::warn));
    }

    private static StoreLocation location(ReadableConfig options) {
        Matcher bucket = BUCKET.matcher(options.get(LAKE));
        if (!bucket.matches()) {
            return folder(options.get(LAKE));
        }
        if ((options.get(ACCESS_KEY) == null) != (options.get(SECRET_KEY) == null)) {
            throw new ValidationException("give both s3.access-key and s3.secret-key, or neither");
        }
        S3Settings settings = new S3Settings(
                options.get(ENDPOINT),
                options.get(REGION),
                options.getOptional(PATH_STYLE).orElse(options.get(ENDPOINT) != null),
                options.get(ACCESS_KEY),
                options.get(SECRET_KEY),
                options.get(SESSION_TOKEN));
        return new StoreLocation.Bucket(bucket.group(1), bucket.group(2), settings);
    }

    private static ConfigOption<String> text(String key) {
        return ConfigOptions.key(key).stringType().noDefaultValue();
    }

    private static StoreLocation folder(String lake) {
        Path folder =
                Path.of(lake.replaceFirst("^file:(//)?", "")).toAbsolutePath().normalize();
        if (!Files.isDirectory(folder)) {
            throw new ValidationException("there is no lake at " + folder);
        }
        return new StoreLocation.Folder(folder.toString());
    }
}
