package io.weir.job.config;

import io.weir.lake.store.S3Settings;
import io.weir.lake.store.StoreLocation;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads {@code lake} and {@code s3}. Its errors quote no value, since a URL may hold a password. */
final class LakeSection {
    private static final Pattern URL = Pattern.compile("(?is)([a-z][a-z0-9+.-]+):/+(.*)");
    private static final Pattern BUCKET = Pattern.compile("([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/[^/]+)*+)/?");

    private LakeSection() {}

    static StoreLocation read(YamlMap root, Map<String, String> environment) {
        S3Settings settings = root.find("s3").map(LakeSection::settings).orElse(S3Settings.DEFAULTS);
        YamlNode lake = root.require("lake");
        String text = lake.text();
        if (lake.isNull() || text.isBlank()) {
            throw lake.error("lake: expected a folder or s3://bucket/prefix");
        }
        Matcher url = URL.matcher(text);
        if (!url.matches()) {
            boolean inHome = text.startsWith("~/") && environment.containsKey("HOME");
            return folder(lake, inHome ? Path.of(environment.get("HOME"), text.substring(2)) : lake.path());
        }
        return switch (url.group(1).toLowerCase(Locale.ROOT)) {
            case "s3", "s3a" -> bucket(lake, url.group(2), settings);
            case "file" -> folder(lake, filePath(lake));
            default ->
                throw lake.error("lake: expected a folder or s3://bucket/prefix, found a URL of kind " + url.group(1)
                        + "; for another S3 service, set s3.endpoint");
        };
    }

    private static Path filePath(YamlNode lake) {
        try {
            return Path.of(URI.create(lake.text().replace(" ", "%20")));
        } catch (IllegalArgumentException e) {
            throw lake.error("lake: expected file:///an/absolute/path, or just the folder");
        }
    }

    private static StoreLocation folder(YamlNode lake, Path path) {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw lake.error("lake: " + path + " is a file, and must be a folder");
        }
        return new StoreLocation.Folder(path.toAbsolutePath().normalize().toString());
    }

    private static StoreLocation bucket(YamlNode lake, String bucketAndPrefix, S3Settings settings) {
        Matcher parts = BUCKET.matcher(bucketAndPrefix);
        if (!parts.matches() || (parts.group(2) + "/").matches(".*/\\.\\.?/.*")) {
            throw lake.error("lake: expected s3://bucket/prefix, with a bucket name of 3 to 63 lower-case letters,"
                    + " digits, '.' and '-', and no empty, '.' or '..' part in the prefix");
        }
        return new StoreLocation.Bucket(parts.group(1), parts.group(2).replaceFirst("/", ""), settings);
    }

    private static S3Settings settings(YamlNode node) {
        YamlMap s3 = node.in("s3").map("endpoint", "region", "path_style", "access_key", "secret_key", "session_token");
        String endpoint = s3.find("endpoint").map(LakeSection::endpoint).orElse(null);
        String accessKey = text(s3, "access_key");
        String secretKey = text(s3, "secret_key");
        String sessionToken = text(s3, "session_token");
        if ((accessKey == null) != (secretKey == null) || (accessKey == null && sessionToken != null)) {
            throw s3.error(
                    accessKey == null ? "secret_key" : "access_key",
                    "give both access_key and secret_key, or no keys to use the usual AWS credentials");
        }
        boolean pathStyle = s3.find("path_style").map(YamlNode::bool).orElse(endpoint != null);
        return new S3Settings(endpoint, text(s3, "region"), pathStyle, accessKey, secretKey, sessionToken);
    }

    private static @Nullable String text(YamlMap s3, String key) {
        String text = s3.find(key).map(value -> value.text().strip()).orElse(null);
        if (text != null && text.isEmpty()) {
            throw s3.error(key, key + " is empty");
        }
        return text;
    }

    private static String endpoint(YamlNode node) {
        String problem = "endpoint: expected a URL such as http://127.0.0.1:9000, with no user or password in it";
        try {
            URI url = new URI(node.text());
            if (!String.valueOf(url.getScheme()).matches("https?")
                    || url.getRawAuthority() == null
                    || url.getRawAuthority().contains("@")) {
                throw node.error(problem);
            }
            return url.toString();
        } catch (URISyntaxException e) {
            throw node.error(problem);
        }
    }
}
