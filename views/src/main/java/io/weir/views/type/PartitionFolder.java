package io.weir.views.type;

import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A folder named {@code name=value}, with the value escaped as Hive does. */
public record PartitionFolder(String name, @Nullable String value) {
    /** Stands for NULL. */
    public static final String DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__";

    private static final String ESCAPED = "\"#%'*/:=?\\{[]^\u007F";
    private static final String EXTENSION = ".parquet";
    private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");

    /** The partition folders in a file's path, outermost first. Folders with no equals sign are passed over. */
    public static List<PartitionFolder> inPath(String path) {
        return Stream.of(path.split("/", -1))
                .filter(folder -> folder.contains("="))
                .map(PartitionFolder::parse)
                .toList();
    }

    /** The reverse of {@link #toString}. */
    public static PartitionFolder parse(String folder) {
        int equals = folder.indexOf('=');
        String value = folder.substring(equals + 1);
        String unescaped = ESCAPE.matcher(value)
                .replaceAll(escape ->
                        Matcher.quoteReplacement(Character.toString(HexFormat.fromHexDigits(escape.group(1)))));
        return new PartitionFolder(folder.substring(0, equals), value.equals(DEFAULT_PARTITION) ? null : unescaped);
    }

    /** The folder's name. */
    @Override
    public String toString() {
        StringBuilder folder = new StringBuilder(name).append('=');
        if (value == null) {
            return folder.append(DEFAULT_PARTITION).toString();
        }
        // An escape that Hive would not write keeps a text from reading as NULL, or a folder from matching *.parquet.
        int disguised = value.endsWith(EXTENSION) ? value.length() - EXTENSION.length() : -1;
        if (value.equalsIgnoreCase("null") || value.equals(DEFAULT_PARTITION)) {
            disguised = 0;
        }
        for (int index = 0; index < value.length(); index++) {
            char c = value.charAt(index);
            if (c < ' ' || ESCAPED.indexOf(c) >= 0 || index == disguised) {
                folder.append('%').append(HexFormat.of().withUpperCase().toHexDigits((byte) c));
            } else {
                folder.append(c);
            }
        }
        return folder.toString();
    }
}
